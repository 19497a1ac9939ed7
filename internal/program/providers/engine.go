package providers

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/program/backend/docker"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Engine reaches the engine of the provider docker, which is where templates are built.
func Engine(ctx context.Context, st state.Dir) (*engine.Engine, error) {
	options, err := Resolve(st, docker.Definition(), Choice{})
	if err != nil {
		return nil, err
	}
	target, err := docker.Target(options)
	if err != nil {
		return nil, err
	}
	return target.Connect(ctx)
}
