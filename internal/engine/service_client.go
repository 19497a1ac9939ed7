package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// stackClient follows what Compose does with the services.
type stackClient struct {
	client.APIClient
	engine *Engine
	stack  Stack
	health *healthTimers
}

func (e *Engine) composeFor(stack Stack) api.Compose {
	return e.compose(stackClient{e.api, e, stack, &healthTimers{}})
}

// NetworkCreate fails where an engine quietly makes a more open network than it was asked for.
func (c stackClient) NetworkCreate(ctx context.Context, name string, options network.CreateOptions) (network.CreateResponse, error) {
	created, err := c.APIClient.NetworkCreate(context.WithoutCancel(ctx), name, options)
	if err != nil || options.Options[NoHostAddress] == "" {
		return created, err
	}
	made, err := c.NetworkInspect(ctx, created.ID, network.InspectOptions{})
	if err == nil && (!made.Internal || made.Options[NoHostAddress] != "true") {
		err = errors.New("this engine cannot close a network to the host; use Docker or Podman, or run the service yourself and list its port under host_ports")
	}
	if err == nil {
		err = c.seal(context.WithoutCancel(ctx), made)
	}
	if err != nil {
		return created, errors.Join(err, c.NetworkRemove(context.WithoutCancel(ctx), created.ID))
	}
	return created, nil
}

// seal closes what is left without an address: the engine's machine still takes in packets that are sent to its other ones.
func (c stackClient) seal(ctx context.Context, made network.Inspect) error {
	bridge := cmp.Or(made.Options["com.docker.network.bridge.name"], fmt.Sprintf("br-%.12s", made.ID))
	config, host := helper(c.stack.Image, c.stack.Guest, wire.SealMode, bridge)
	host.NetworkMode, host.CapAdd = "host", []string{"NET_ADMIN"}
	if _, err := c.engine.runOnce(ctx, config, host); err != nil {
		return fmt.Errorf("cannot close the services' bridge to the host: %w; run the service yourself and list its port under host_ports", err)
	}
	return nil
}

// ContainerCreate finishes what it began, so that the removal after Ctrl-C finds the container.
func (c stackClient) ContainerCreate(ctx context.Context, config *container.Config, host *container.HostConfig,
	networks *network.NetworkingConfig, platform *ocispec.Platform, name string,
) (container.CreateResponse, error) {
	return c.APIClient.ContainerCreate(context.WithoutCancel(ctx), config, host, networks, platform, name)
}

func (c stackClient) ContainerStart(ctx context.Context, id string, options container.StartOptions) error {
	if err := c.stack.Check(); err != nil {
		return err
	}
	err := c.APIClient.ContainerStart(context.WithoutCancel(ctx), id, options)
	if checkErr := c.stack.Check(); checkErr != nil {
		return errors.Join(checkErr, c.ContainerRemove(context.WithoutCancel(ctx), id, container.RemoveOptions{Force: true}))
	}
	return err
}

// ContainerInspect is how Compose waits. It would wait for ever for a service that keeps restarting.
func (c stackClient) ContainerInspect(ctx context.Context, id string) (container.InspectResponse, error) {
	inspected, err := c.APIClient.ContainerInspect(ctx, id)
	if err != nil {
		return inspected, err
	}
	if isPodman(c.APIClient) {
		c.health.runIfDue(ctx, c.engine, inspected)
	}
	state, step := inspected.State, inspected.State.Status
	if state.Restarting && inspected.RestartCount >= maxRestarts {
		state.Status = container.StateExited
	}
	if state.Running && state.Health != nil && state.Health.Status != "" {
		step = strings.Replace(state.Health.Status, container.Starting, "waiting for its health check", 1)
	}
	c.stack.Step(inspected.Config.Labels[api.ServiceLabel], step)
	return inspected, nil
}
