package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// start makes the sandbox. streams are the creator's, for questions and progress.
func (s *supervisor) start(streams ui.Streams) error {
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
	if err := s.prepareServices(streams); err != nil {
		return err
	}
	defer s.beginCheckpoint(streams)()
	if err := s.watchProject(); err != nil {
		return err
	}
	verifySources, err := s.watchSources()
	if err != nil {
		return err
	}
	if err := s.guardGit(); err != nil {
		return err
	}
	if err := s.hideSecretFiles(); err != nil {
		return err
	}
	s.spec.PinServiceSources()
	if err := s.spec.MakeMountPoints(s.host); err != nil {
		return err
	}
	s.spec.Service.ContainerName = s.name
	model := s.spec.Model()

	if err := s.startContainer(model); err != nil {
		return err
	}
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
func (s *supervisor) startContainer(model *types.Project) error {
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
	s.guest = wire.NewLink(channel, wire.Caller, wire.MaxGuestFrame)
	starting.Go(func() error {
		err := start()
		if err != nil {
			_ = s.guest.Close()
		}
		return err
	})
	if err = concerns.Wait(); err == nil {
		err = s.boot(channel)
	}
	return cmp.Or(starting.Wait(), err)
}

func (s *supervisor) boot(channel *engine.Channel) error {
	boot, calls := s.spec.Boot, wire.Handlers{}
	for _, c := range s.concerns {
		boot.Files = append(boot.Files, c.files...)
		maps.Copy(calls, c.calls)
	}
	go func() {
		s.guest.Serve(calls)
		<-s.started // a failed start reports its own cause
		s.end(s.blameEngine(containerEnded(channel)))
	}()

	var booted wire.Booted
	if err := s.guest.Call(s.ctx, wire.OpBoot, boot, &booted); err != nil {
		if !errors.As(err, new(*wire.RemoteError)) && !errors.Is(context.Cause(s.ctx), errDone) {
			err = containerEnded(channel)
		}
		return err
	}
	for _, warning := range booted.Warnings {
		s.notify("%s", ui.OneLine(warning))
	}
	return nil
}

func containerEnded(channel *engine.Channel) error {
	if said := channel.Diagnostics(); said != "" {
		return fmt.Errorf("the sandbox's container ended: %s", ui.OneLine(said))
	}
	return errors.New("the sandbox's container was stopped or killed, or the Docker engine was")
}

// blameEngine names the true cause of a failure if the engine has gone.
func (s *supervisor) blameEngine(err error) error {
	if s.engine == nil || errors.Is(context.Cause(s.ctx), errDone) {
		return err
	}
	return cmp.Or(s.engine.Lost(), err)
}
