package engine

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/docker/docker/api/types/container"
	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Hub is the services' network on Podman, whose own bridges are open to the host. It is a bridge in
// a container that has no other interface. Each service joins a plug: a container with a link to that bridge.
type Hub struct {
	Holder
	Plugs []Holder
}

// Holder is a container that only keeps a network namespace alive.
type Holder struct {
	Name    string
	Address netip.Prefix
	Labels  map[string]string
}

// Joined is the network mode, or process mode, of a container that joins the holder.
func (h Holder) Joined() string { return "container:" + h.Name }

// startHub starts what another sandbox has not.
func (e *Engine) startHub(ctx context.Context, stack Stack) error {
	if err := e.hold(ctx, stack, stack.Hub.Holder, wire.HubMode, ""); err != nil {
		return err
	}
	var plugs errgroup.Group
	for _, plug := range stack.Hub.Plugs {
		plugs.Go(func() error { return e.hold(ctx, stack, plug, wire.PlugMode, container.PidMode(stack.Hub.Joined())) })
	}
	return plugs.Wait()
}

// hold returns when the holder's interface is up.
func (e *Engine) hold(ctx context.Context, stack Stack, h Holder, mode string, processes container.PidMode) error {
	if found, err := e.api.ContainerInspect(ctx, h.Name); err == nil {
		if !found.State.Running {
			return fmt.Errorf("its container %s has ended; run `agentbox stop`, and try again", h.Name)
		}
		return nil
	}
	config, host := helper(stack.Image, stack.Guest, mode, h.Address.String())
	config.Labels, config.NetworkDisabled, config.Healthcheck = h.Labels, true, &container.HealthConfig{Test: []string{"NONE"}}
	host.NetworkMode, host.PidMode, host.CapAdd, host.LogConfig = "none", processes, []string{"NET_ADMIN"}, container.LogConfig{Type: "none"}
	if _, err := e.api.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, nil, h.Name); err != nil {
		return err
	}
	attached, err := e.attach(ctx, h.Name, false)
	if err != nil {
		return err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, func() { _ = attached.Close() })()
	if err := e.api.ContainerStart(context.WithoutCancel(ctx), h.Name, container.StartOptions{}); err != nil {
		return err
	}
	output := newChannel(attached.Conn, attached.stream)
	if _, err = output.Read(make([]byte, 1)); err != nil && output.Diagnostics() != "" {
		return errors.New(output.Diagnostics())
	}
	return err
}
