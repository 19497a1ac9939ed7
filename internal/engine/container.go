package engine

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
)

// Remove kills and removes a container, and returns when it is gone.
func (e *Engine) Remove(ctx context.Context, id string) error {
	remove := func() error {
		return e.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	}
	err := remove()
	// Podman keeps a container while a helper shares its processes, even a helper that has ended.
	if isPodman(e.api) && err != nil && strings.Contains(err.Error(), "has dependent containers") {
		if e.callLibpod(ctx, http.MethodDelete, "/containers/"+id+"?force=true&depend=true&v=true&timeout=0") == nil {
			return nil
		}
		err = remove()
	}
	if errdefs.IsConflict(err) { // the engine is removing it already
		removed, failed := e.api.ContainerWait(ctx, id, container.WaitConditionRemoved)
		select {
		case <-removed:
			return nil
		case err = <-failed:
		}
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("cannot remove container %.12s: %w", id, err)
	}
	return nil
}

// Start starts a created container.
func (e *Engine) Start(ctx context.Context, id string) error {
	return startFailure(e.api.ContainerStart(ctx, id, container.StartOptions{}))
}

func startFailure(err error) error {
	if err != nil {
		return fmt.Errorf("cannot start the sandbox: %w", err)
	}
	return nil
}

// Pause freezes every process of a container.
func (e *Engine) Pause(ctx context.Context, id string) error { return e.api.ContainerPause(ctx, id) }

// Resume undoes Pause.
func (e *Engine) Resume(ctx context.Context, id string) error { return e.api.ContainerUnpause(ctx, id) }

// Liveness tells whether a container's first process exists, and whether it is frozen.
func (e *Engine) Liveness(ctx context.Context, id string) (alive, paused bool, err error) {
	inspected, err := e.api.ContainerInspect(ctx, id)
	if errdefs.IsNotFound(err) {
		return false, false, nil
	} else if err != nil {
		return false, false, err
	}
	return inspected.State.Running || inspected.State.Paused, inspected.State.Paused, nil
}
