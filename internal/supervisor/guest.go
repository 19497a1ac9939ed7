package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"time"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// runInGuest runs a command of the supervisor's own to its end, or until ctx ends.
func (s *supervisor) runInGuest(ctx context.Context, request wire.Exec, stdout, stderr io.Writer) (wire.Exit, error) {
	process, err := sandbox.GuestOver(s.guest).Start(ctx, request)
	if err != nil {
		return wire.Exit{}, err
	}
	defer context.AfterFunc(ctx, process.HangUp)()
	// Nobody would resume one that is stopped.
	return process.Wait(sandbox.Output{Stdout: stdout, Stderr: stderr, Stopped: process.HangUp})
}

func (s *supervisor) doors() sandbox.Doors { return sandbox.ProjectDoors(s.State, s.Project.ID) }

func (s *supervisor) takeShortcut() {
	var err error
	s.guest, err = s.doors().Shortcut(s.ctx, s.attached)
	if err != nil && sandbox.DoorsWork && !wire.IsLost(err) && s.ctx.Err() == nil {
		log.Printf("the engine carries the channel, so the sandbox could outlive a crash of the engine: %s", ui.OneLine(err.Error()))
	}
}

func (s *supervisor) boot(channel *engine.Channel) error {
	boot, calls := s.spec.Boot, wire.Handlers{}
	for _, c := range s.concerns {
		boot.Files = append(boot.Files, c.files...)
		maps.Copy(calls, c.calls)
	}
	go s.guest.Serve(calls)
	go func() {
		select {
		case <-s.guest.Done():
		case <-s.attached.Done():
		}
		<-s.started // a failed start reports its own cause
		s.end(s.blameEngine(s.containerEnded(channel)))
	}()

	var booted wire.Booted
	if err := s.guest.Call(s.ctx, wire.OpBoot, boot, &booted); err != nil {
		if !errors.As(err, new(*wire.RemoteError)) && !errors.Is(context.Cause(s.ctx), errDone) {
			err = s.containerEnded(channel)
		}
		return err
	}
	for _, warning := range booted.Warnings {
		s.notify("%s", ui.OneLine(warning))
	}
	return nil
}

var errContainerEnded = errors.New("the sandbox's container was stopped or killed, or the Docker engine was")

func (s *supervisor) containerEnded(channel *engine.Channel) error {
	sandbox.AwaitLastWords(s.attached)
	if said := channel.Diagnostics(); said != "" {
		return fmt.Errorf("the sandbox's container ended: %s", ui.OneLine(said))
	}
	return errContainerEnded
}

// blameContainer names the cause of a call that lost the guest.
func blameContainer(err error) error {
	if wire.IsBroken(err) {
		return errContainerEnded
	}
	return err
}

// blameEngine names the true cause of a failure if the engine has gone.
func (s *supervisor) blameEngine(err error) error {
	if s.engine == nil || errors.Is(context.Cause(s.ctx), errDone) {
		return err
	}
	return cmp.Or(s.engine.Lost(), err)
}

// endProcesses returns when nothing runs in the sandbox that could still write to the project.
func (s *supervisor) endProcesses() {
	s.preStop()
	ctx, cancel := context.WithTimeout(context.Background(), guestPatience)
	defer cancel()
	if err := s.guest.Call(ctx, wire.OpEndAll, nil, nil); err != nil {
		if err := s.engine.Remove(context.Background(), s.containerID); err != nil {
			log.Print(err)
			// With no engine to ask, only the end of its channel makes the guest kill what still runs.
			_ = s.guest.Close()
			time.Sleep(wire.GracePeriod + time.Second)
		}
	}
}

// awaitOutput lets the last output and status of ended processes reach their sessions.
func (s *supervisor) awaitOutput() {
	delivered := make(chan struct{})
	go func() {
		s.running.Lock()
		defer s.running.Unlock()
		close(delivered)
	}()
	select {
	case <-delivered:
	case <-time.After(time.Second):
	}
}
