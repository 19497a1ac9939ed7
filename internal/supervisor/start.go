package supervisor

import (
	"cmp"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// start makes the sandbox. streams are the creator's, for questions and progress.
func (s *supervisor) start(streams ui.Streams) error {
	if err := s.prepare(streams); err != nil {
		return err
	}
	defer s.beginCheckpoint(streams)()
	verifySources, err := s.guardProject()
	if err != nil {
		return err
	}
	if err := s.startContainer(); err != nil {
		return err
	}
	return s.open(streams, verifySources)
}

// prepare does all that may ask a question or take long.
func (s *supervisor) prepare(streams ui.Streams) error {
	s.sweepAfterCrash(streams)
	if err := s.plan(s.approved(streams)); err != nil {
		return err
	}
	if err := s.openGateway(); err != nil {
		return err
	}
	if err := guestbin.Ensure(s.ctx, s.host.Guest, s.host.Engine.Arch, streams); err != nil {
		return err
	}
	if err := s.findPins(streams); err != nil {
		return err
	}
	if err := s.ensureImage(streams); err != nil {
		return err
	}
	return s.prepareServices(streams)
}

// guardProject begins to watch the project, and adds the guards' mounts to the spec. Its result is that of watchSources.
func (s *supervisor) guardProject() (verifySources func() error, err error) {
	if err := s.watchProject(); err != nil {
		return nil, err
	}
	if verifySources, err = s.watchSources(); err != nil {
		return nil, err
	}
	if err := s.guardGit(); err != nil {
		return nil, err
	}
	if err := s.hideSecretFiles(); err != nil {
		return nil, err
	}
	s.spec.PinServiceSources()
	return verifySources, s.spec.MakeMountPoints(s.host)
}

// open makes a sandbox that has booted ready for sessions.
func (s *supervisor) open(streams ui.Streams, verifySources func() error) error {
	for _, c := range s.concerns {
		if c.ready != nil {
			if err := c.ready(); err != nil {
				return err
			}
		}
	}
	if err := verifySources(); err != nil {
		return err
	}
	if err := s.startServices(streams, verifySources); err != nil {
		return err
	}
	if err := s.postStart(streams); err != nil {
		return err
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.info.ID, s.info.Image, s.info.ConfigDigest, s.info.Ready = s.containerID, s.spec.Service.Image, s.spec.Config.Digest(), true
	return nil
}

// startContainer makes the concerns meanwhile, and boots the guest as soon as
// it runs, which is well before the engine has finished its own bookkeeping.
func (s *supervisor) startContainer() error {
	s.spec.Service.ContainerName = s.name
	model := s.spec.Model()
	var concerns, starting errgroup.Group
	concerns.Go(s.makeConcerns)
	var channel *engine.Channel
	var start func() error
	var err error
	if s.containerID, err = s.engine.Create(s.ctx, model, spec.ServiceName, s.Ahead, s.spec.HostPaths()); err == nil {
		channel, start, err = s.engine.Open(s.ctx, s.containerID, s.Ahead)
	}
	if err != nil {
		return cmp.Or(concerns.Wait(), err)
	}
	s.attached = wire.NewLink(channel, wire.Caller, wire.MaxGuestFrame)
	starting.Go(func() error {
		err := start()
		if err != nil {
			_ = s.attached.Close()
		}
		return err
	})
	s.takeShortcut()
	if err = concerns.Wait(); err == nil {
		err = s.boot(channel)
	}
	return cmp.Or(starting.Wait(), err)
}
