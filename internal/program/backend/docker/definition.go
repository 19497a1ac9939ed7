package docker

import (
	"context"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Definition describes the provider.
func Definition() provider.Definition {
	return provider.Definition{
		ID: Name, Name: "Docker", Description: "Containers on a Docker or Podman engine", Local: true, Features: (&local.Provider{}).Features(), Open: open,
		Fields: []provider.Field{
			{Key: "context", Personal: true, Description: "a Docker context, in place of the one that docker uses"},
			{Key: "host", Personal: true, Description: "an engine's address, such as ssh://me@server, in place of DOCKER_HOST"},
		},
	}
}

// Target is the engine that the options choose.
func Target(options provider.Options) (engine.Target, error) {
	target := engine.Target{Host: options["host"], Context: options["context"]}
	if target.Host != "" && target.Context != "" {
		return target, provider.Invalid("the provider docker has both a host and a context", "unset one; `agentbox provider config docker` shows where each is set")
	}
	return target, nil
}

func open(_ context.Context, host provider.Host) (provider.Provider, error) {
	target, err := Target(host.Options)
	if err != nil {
		return nil, err
	}
	// Once, so that a server and the supervisors that it starts later agree.
	pin := sync.OnceValues(target.Pinned)
	return &local.Provider{
		Name: Name, State: host.State, Streams: host.Streams,
		Reach: func(ctx context.Context) (local.Backend, error) {
			pinned, err := pin()
			if err != nil {
				return nil, err
			}
			e, err := pinned.Connect(ctx)
			if err != nil {
				return nil, err
			}
			return backend{engine: e, state: host.State, streams: host.Streams}, nil
		},
		Pin: func() (provider.Options, error) {
			pinned, err := pin()
			return provider.Options{"host": pinned.Host, "context": pinned.Context}, provider.WithCode(provider.CodeConnection, err)
		},
	}, nil
}
