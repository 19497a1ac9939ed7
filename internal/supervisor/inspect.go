package supervisor

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/state"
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
