package engine

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
)

// ImageFacts is what an image says of itself.
type ImageFacts struct {
	ID string
	// WorkDir is the folder that its commands start in, if it names one.
	WorkDir string
	Labels  map[string]string
	env     []string
}

// Sets reports whether the image gives a variable a value.
func (i ImageFacts) Sets(variable string) bool {
	return slices.ContainsFunc(i.env, func(entry string) bool { return strings.HasPrefix(entry, variable+"=") })
}

// FindImage describes an image, if the engine has it.
func (e *Engine) FindImage(ctx context.Context, name string) (found ImageFacts, exists bool, err error) {
	inspected, err := e.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return found, false, nil
	}
	if found.ID = inspected.ID; inspected.Config != nil {
		found.WorkDir, found.Labels, found.env = inspected.Config.WorkingDir, inspected.Config.Labels, inspected.Config.Env
	}
	return found, err == nil, err
}

// Tag gives an image one more name.
func (e *Engine) Tag(ctx context.Context, name, tag string) error {
	return e.api.ImageTag(ctx, name, tag)
}

// Untag removes a name, and with the last one the image, unless a container uses it.
func (e *Engine) Untag(ctx context.Context, tag string) error {
	// With force, Podman would remove those containers too.
	_, err := e.api.ImageRemove(ctx, tag, image.RemoveOptions{Force: !isPodman(e.api), PruneChildren: true})
	if isPodman(e.api) && errdefs.IsConflict(err) {
		err = e.callLibpod(ctx, http.MethodPost, "/images/"+tag+"/untag")
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("cannot remove the image %s: %w; end the sandboxes that use it", tag, err)
	}
	return nil
}

// HasImage reports whether the engine holds an image.
func (e *Engine) HasImage(ctx context.Context, name string) (bool, error) {
	_, exists, err := e.FindImage(ctx, name)
	return exists, err
}

// ImageID returns an image's id, as Inventory has it.
func (e *Engine) ImageID(ctx context.Context, name string) (string, error) {
	inspected, err := e.api.ImageInspect(ctx, name)
	return bareID(inspected.ID), err
}

func bareID(id string) string { return strings.TrimPrefix(id, "sha256:") }

// ImageVolumes returns the paths that an image declares as volumes.
func (e *Engine) ImageVolumes(ctx context.Context, image string) ([]string, error) {
	inspected, err := e.api.ImageInspect(ctx, image)
	if err != nil || inspected.Config == nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(inspected.Config.Volumes)), nil
}

// RemoveImage deletes an image that no container uses, with the layers that only it has.
func (e *Engine) RemoveImage(ctx context.Context, unused Image) error {
	names := unused.Tags
	if len(names) == 0 {
		names = []string{unused.ID}
	}
	for _, name := range names {
		if _, err := e.api.ImageRemove(ctx, name, image.RemoveOptions{PruneChildren: true}); err != nil && !errdefs.IsNotFound(err) {
			return fmt.Errorf("cannot remove image %s: %w", name, err)
		}
	}
	return nil
}
