package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"

	"github.com/agentbox-cli/agentbox/internal/engine/headstart"
)

// VolumeInspect notes which volumes the container needs.
func (c *sandboxCreator) VolumeInspect(ctx context.Context, name string) (volume.Volume, error) {
	c.volumes = append(c.volumes, name)
	return c.APIClient.VolumeInspect(ctx, name)
}

// claim returns the container that was created ahead, if it is the one that Compose asks for.
func (c *sandboxCreator) claim(config *container.Config, host *container.HostConfig, plain bool) (string, bool) {
	socket, local := strings.CutPrefix(c.DaemonHost(), "unix://")
	// Compose takes these from maps, and its hash covers the container's name.
	slices.Sort(config.Env)
	slices.Sort(host.Binds)
	slices.SortFunc(host.Mounts, func(a, b mount.Mount) int { return strings.Compare(a.Target, b.Target) })
	config.Labels[api.ConfigHashLabel] = ""
	body, err := json.Marshal(container.CreateRequest{Config: config, HostConfig: host})
	if err != nil || !local || !plain || isPodman(c.APIClient) { // its requests change on their way
		c.ahead.Discard()
		return "", false
	}
	return c.ahead.Claim(headstart.Request{Socket: socket, APIVersion: c.ClientVersion(), Body: body, Volumes: c.volumes, HostPaths: c.hostPaths})
}

// Open attaches to the container that Create made. start starts it, or awaits the start that was asked for ahead.
func (e *Engine) Open(ctx context.Context, id string, ahead *headstart.Attempt) (channel *Channel, start func() error, err error) {
	conn, await := ahead.Started()
	if conn == nil {
		channel, err = e.Attach(ctx, id)
		return channel, func() error { return e.Start(ctx, id) }, err
	}
	return newChannel(conn, conn), func() error { return startFailure(await()) }, nil
}
