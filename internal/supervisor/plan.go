package supervisor

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// plan works out the spec. Its three sources are read side by side.
func (s *supervisor) plan(define func(project.Config) (*trust.Definition, error)) error {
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

func (s *supervisor) load(define func(project.Config) (*trust.Definition, error)) error {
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

func (s *supervisor) approve(streams ui.Streams, config project.Config) (*trust.Definition, error) {
	return interruptible(s.ctx, func() (*trust.Definition, error) { return trust.Check(s.ctx, streams, s.State, s.Project, config) })
}

// interruptible runs work that may ask a question. Nothing can interrupt the wait for a key, so after Ctrl-C it is left behind.
func interruptible[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Canceled
	}
}
