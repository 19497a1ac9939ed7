package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
)

const (
	podmanTries = 5
	podmanPause = 20 * time.Millisecond
)

// despiteRaces repeats a call that failed with an error of Podman's own. Podman reads all containers
// or all images for many a call, and fails if any of them ends or is removed meanwhile.
func despiteRaces[T any](call func() (T, error)) (T, error) {
	return repeatWhile(errdefs.IsInternal, call)
}

// lostAnImage recognises that failure in a call that has other reasons to fail.
func lostAnImage(err error) bool {
	return err != nil && slices.ContainsFunc([]string{"image not known", "layer not known", "not found in layer tree"}, func(words string) bool {
		return strings.Contains(err.Error(), words)
	}) && !errdefs.IsNotFound(err)
}

func repeatWhile[T any](raced func(error) bool, call func() (T, error)) (T, error) {
	for try := 1; ; try++ {
		result, err := call()
		if !raced(err) || try == podmanTries {
			return result, err
		}
		time.Sleep(time.Duration(try) * podmanPause)
	}
}

func (c podmanClient) ContainerRemove(ctx context.Context, id string, options container.RemoveOptions) error {
	_, err := despiteRaces(func() (any, error) { return nil, c.APIClient.ContainerRemove(ctx, id, options) })
	return err
}

func (c podmanClient) ContainerInspect(ctx context.Context, id string) (container.InspectResponse, error) {
	return despiteRaces(func() (container.InspectResponse, error) { return c.APIClient.ContainerInspect(ctx, id) })
}

func (c podmanClient) ContainerList(ctx context.Context, options container.ListOptions) ([]container.Summary, error) {
	return despiteRaces(func() ([]container.Summary, error) { return c.APIClient.ContainerList(ctx, options) })
}

func (c podmanClient) ImageInspect(ctx context.Context, name string, options ...client.ImageInspectOption) (image.InspectResponse, error) {
	return despiteRaces(func() (image.InspectResponse, error) { return c.APIClient.ImageInspect(ctx, name, options...) })
}

func (c podmanClient) ImageList(ctx context.Context, options image.ListOptions) ([]image.Summary, error) {
	return despiteRaces(func() ([]image.Summary, error) { return c.APIClient.ImageList(ctx, options) })
}

func (c podmanClient) ImageRemove(ctx context.Context, name string, options image.RemoveOptions) ([]image.DeleteResponse, error) {
	return despiteRaces(func() ([]image.DeleteResponse, error) { return c.APIClient.ImageRemove(ctx, name, options) })
}

func (c podmanClient) ImageTag(ctx context.Context, name, tag string) error {
	_, err := despiteRaces(func() (any, error) { return nil, c.APIClient.ImageTag(ctx, name, tag) })
	return err
}
