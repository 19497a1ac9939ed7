package supervisor

import (
	"context"
	"os"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Inspect works out the spec that a new sandbox would have, approved or not, and starts nothing.
func Inspect(ctx context.Context, st state.Dir, p project.Project) (*spec.Spec, error) {
	s := &supervisor{Options: Options{State: st, Project: p}, ctx: ctx}
	err := s.plan(s.forDisplay)
	if err == nil {
		err = s.showGitMounts()
	}
	if err == nil {
		err = s.planCovers((*secretfiles.Guard).Update)
	}
	return s.spec, err
}

// InspectNetwork returns the rules of the project's newest running sandbox, or
// else those of one started from this shell. It needs no engine.
func InspectNetwork(ctx context.Context, st state.Dir, p project.Project) (wire.Network, error) {
	running, err := sandbox.List(ctx, st, p.ID)
	defer running.Close()
	for _, box := range running.Live() {
		if box.Ready {
			return box.Network(ctx)
		}
	}
	if err != nil {
		return wire.Network{}, err
	}
	s := &supervisor{Options: Options{State: st, Project: p}, ctx: ctx}
	if err := s.load(s.forDisplay); err != nil {
		return wire.Network{}, err
	}
	if s.agents, err = agent.Load(st); err != nil {
		return wire.Network{}, err
	}
	if err := s.openGateway(); err != nil {
		return wire.Network{}, err
	}
	if s.planImage() == nil {
		_, _ = s.allowRegistries() // those of the image are known once it has run
	}
	if _, err := s.admit(os.Environ()); err != nil {
		return wire.Network{}, err
	}
	return s.describeNetwork()
}
