// Package docker keeps programs' sandboxes in containers of a Docker engine.
package docker

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Name is the provider's id.
const Name = provider.Default

type backend struct {
	engine  *engine.Engine
	state   state.Dir
	streams ui.Streams
}

func container(id string) string { return "agentbox-" + id }

func (b backend) Endpoint() string { return b.engine.Endpoint() }
func (b backend) Close() error     { return b.engine.Close() }

func (b backend) Start(ctx context.Context, id string) error {
	return b.engine.Start(ctx, container(id))
}

func (b backend) Pause(ctx context.Context, id string) error {
	if facts, err := b.engine.Facts(ctx, b.state); err == nil && facts.Rootless && !facts.LimitsMemory {
		return fmt.Errorf("%w on an engine with no cgroups; %s", errors.ErrUnsupported, engine.LimitsAdvice)
	}
	return b.engine.Pause(ctx, container(id))
}

func (b backend) Resume(ctx context.Context, id string) error {
	return b.engine.Resume(ctx, container(id))
}

func (b backend) Remove(ctx context.Context, id string) error {
	return b.engine.Remove(ctx, container(id))
}

func (b backend) Attach(ctx context.Context, id string) (net.Conn, error) {
	return b.engine.Attach(ctx, container(id))
}

func (b backend) Bridge(ctx context.Context, id string) (net.Conn, error) {
	return b.engine.Exec(ctx, container(id), engine.PinnedGuest, wire.BridgeMode)
}

func (b backend) Status(ctx context.Context, id string) (provider.Status, error) {
	switch alive, paused, err := b.engine.Liveness(ctx, container(id)); {
	case paused:
		return provider.Paused, nil
	case alive:
		return provider.Running, nil
	default:
		return provider.Stopped, err
	}
}
