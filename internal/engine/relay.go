package engine

import (
	"context"
	"fmt"

	"github.com/docker/docker/api/types/container"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Relay is a guest on the services' networks. It dials them for the supervisor, whose machine may have no route to containers.
type Relay struct {
	Name, Image string
	Labels      map[string]string
	// Guest is the host's path of the guest's binary.
	Guest    string
	Networks []string
	// Hub is joined in place of Networks.
	Hub *Hub
}

// StartRelay returns the relay's channel. Its container ends with that.
func (e *Engine) StartRelay(ctx context.Context, r Relay) (*Channel, error) {
	config, host := helper(r.Image, r.Guest, wire.RelayMode)
	config.Labels = r.Labels
	var further []string
	if r.Hub != nil {
		host.NetworkMode = container.NetworkMode(r.Hub.Joined())
	} else {
		host.NetworkMode, further = container.NetworkMode(r.Networks[0]), r.Networks[1:]
		host.DNS, host.DNSSearch = []string{NoResolver}, []string{"."}
	}
	forGuest(config, host)
	_, err := e.api.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, nil, r.Name)
	for _, name := range further {
		if err == nil {
			err = e.api.NetworkConnect(ctx, name, r.Name, nil)
		}
	}
	var channel *Channel
	if err == nil {
		channel, err = e.Attach(ctx, r.Name)
	}
	if err == nil {
		if err = e.api.ContainerStart(ctx, r.Name, container.StartOptions{}); err == nil {
			return channel, nil
		}
		_ = channel.Close()
	}
	return nil, fmt.Errorf("cannot start the relay to the services: %w", err)
}
