package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

const maxRunOnceOutput = 1 << 20

// RunOnce runs a command in a throwaway container with no mounts and no network, and returns its stdout.
func (e *Engine) RunOnce(ctx context.Context, image string, argv ...string) ([]byte, error) {
	return e.runOnce(ctx, &container.Config{Image: image, Entrypoint: argv}, &container.HostConfig{})
}

// LacksProgram reports whether RunOnce failed because the image has no such program.
func LacksProgram(err error) bool {
	return err != nil && strings.Contains(err.Error(), "executable file") && strings.Contains(err.Error(), "not found")
}

func (e *Engine) runOnce(ctx context.Context, config *container.Config, host *container.HostConfig) ([]byte, error) {
	if host.NetworkMode == "" {
		config.NetworkDisabled, host.NetworkMode = true, "none"
	}
	config.Labels = throwawayLabels()
	config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	host.LogConfig = container.LogConfig{Type: "none"}
	// Podman 4 reports status 0 for a container that it has removed, however that ended.
	host.AutoRemove = !isPodman(e.api)
	// A cancelled call would still create the container, and lose its id.
	created, err := e.api.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, nil, "")
	if err != nil {
		return nil, err
	}
	stdout, err := e.runToEnd(ctx, created.ID, host.AutoRemove)
	if err != nil || !host.AutoRemove {
		err = errors.Join(err, e.Remove(context.WithoutCancel(ctx), created.ID))
	}
	return stdout, err
}

func (e *Engine) runToEnd(ctx context.Context, id string, autoRemove bool) ([]byte, error) {
	var exited <-chan container.WaitResponse
	var waitFailed <-chan error
	if autoRemove {
		exited, waitFailed = e.api.ContainerWait(ctx, id, container.WaitConditionRemoved)
	}
	attached, err := e.attach(ctx, id, false)
	if err != nil {
		return nil, err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, func() { _ = attached.Close() })()
	if err := e.api.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	if _, err := stdcopy.StdCopy(&stdout, &stderr, io.LimitReader(attached.stream, maxRunOnceOutput)); err != nil {
		return nil, err
	}
	if !autoRemove {
		exited, waitFailed = e.api.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	}
	select {
	case exit := <-exited:
		if exit.Error != nil && exit.Error.Message != "" {
			return nil, errors.New(exit.Error.Message)
		}
		if exit.StatusCode != 0 {
			return nil, fmt.Errorf("exit status %d: %s", exit.StatusCode, strings.TrimSpace(stderr.String()))
		}
		return stdout.Bytes(), nil
	case err := <-waitFailed:
		return nil, err
	}
}
