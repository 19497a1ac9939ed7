package supervisor

import (
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// A definer turns the files that were read into the definition to load.
type definer func(project.Config) (*trust.Definition, error)

// approved has the user approve what changed.
func (s *supervisor) approved(streams ui.Streams) definer {
	return func(config project.Config) (*trust.Definition, error) {
		return trust.Check(s.ctx, streams, s.State, s.Project, config)
	}
}

// forDisplay asks nothing, since its result is only shown.
func (s *supervisor) forDisplay(config project.Config) (*trust.Definition, error) {
	return trust.ForDisplay(s.State, s.Project, config), nil
}

// plan works out the spec. Its three sources are read side by side.
func (s *supervisor) plan(define definer) error {
	var background errgroup.Group
	background.Go(func() (err error) {
		if s.engine, err = engine.Connect(s.ctx); err != nil {
			return err
		}
		facts, err := s.engine.Facts(s.ctx, s.State)
		if err != nil {
			return err
		}
		s.host, err = spec.Survey(s.ctx, s.State, s.Project, facts)
		return err
	})
	background.Go(func() (err error) {
		s.agents, err = agent.Load(s.State)
		return err
	})
	err := s.load(define)
	if backgroundErr := background.Wait(); err == nil {
		err = backgroundErr
	}
	if err != nil {
		return err
	}
	if err := s.indexProject(); err != nil {
		return err
	}
	s.spec.Boot.Launchers = s.agents.Names()
	if err := errors.Join(s.planImage(), s.mountHostCaches()); err != nil {
		return err
	}
	return s.spec.Confine(s.host)
}

func (s *supervisor) load(define definer) error {
	config, err := s.Project.ReadConfig()
	if err == nil {
		err = config.CheckVersion()
	}
	if err != nil {
		return err
	}
	if name := s.Project.UnusedConfigFile(config); name != "" {
		s.notify("%s/%s differs from the file in %s, whose config every worktree uses", project.ConfigDirName, ui.OneLine(name), s.Project.MainRoot)
	}
	definition, err := define(config)
	if err == nil {
		s.spec, err = spec.Load(s.ctx, s.Project, definition)
	}
	return err
}
