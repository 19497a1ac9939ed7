package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"path/filepath"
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

// containerEnded waits for the guest's last words, which the engine carries more slowly than a shortcut ends.
func (s *supervisor) containerEnded(channel *engine.Channel) error {
	select {
	case <-s.attached.Done():
	case <-time.After(time.Second):
	}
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

func doorName(socket sandbox.Socket) string { return filepath.Base(string(socket)) }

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
