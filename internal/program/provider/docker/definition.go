package docker

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/local"
)

// Definition describes the provider.
func Definition() provider.Definition {
	return provider.Definition{
		ID: Name, Name: "Docker", Description: "Containers on a Docker or Podman engine", Local: true, Features: (&local.Provider{}).Features(),
		Open: func(_ context.Context, host provider.Host) (provider.Provider, error) {
			return New(host.State, host.Streams), nil
		},
	}
}
