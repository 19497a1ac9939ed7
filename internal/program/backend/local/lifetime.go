package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// guestGrace lets the supervisor, while there is one, end the sandbox before its guest does.
const guestGrace = 250 * time.Millisecond

func (s *supervisor) left() time.Duration {
	if s.saved.isPaused() {
		return s.saved.Left
	}
	return max(time.Until(s.saved.Record.Ends), time.Millisecond)
}

// runFor sets the clocks of a container that is not frozen: the guest's, and as a guest is not trusted, this one's and the back end's.
func (s *supervisor) runFor(ctx context.Context, left time.Duration) error {
	if s.link == nil {
		if err := s.bridge(ctx); err != nil {
			return err
		}
	}
	if keeper, keeps := s.backend.(Timekeeper); keeps {
		if err := keeper.EndAfter(ctx, s.id, left); err != nil {
			return err
		}
	}
	s.saved.Record.Status, s.saved.Record.Ends = provider.Running, time.Now().Add(left).Round(0)
	s.stopClock()
	s.deadline = time.AfterFunc(left, func() { s.stop(wire.ErrEnded) })
	s.guest.Store(s.link)
	if err := s.link.Call(ctx, wire.OpDeadline, left+guestGrace, nil); err != nil {
		return err
	}
	return s.saved.store(s.state)
}

func (s *supervisor) stopClock() {
	if s.deadline != nil {
		s.deadline.Stop()
	}
}

func (s *supervisor) setTimeout(ctx context.Context, timeout time.Duration) (any, error) {
	if !s.saved.isPaused() {
		return nil, s.runFor(ctx, timeout)
	}
	s.saved.Left = timeout
	return nil, s.saved.store(s.state)
}

// pause stops the guest's clock first, since freezing a process does not.
func (s *supervisor) pause(ctx context.Context, _ any) (any, error) {
	if s.saved.isPaused() {
		return nil, nil
	}
	s.stopClock()
	s.guest.Store(nil)
	s.saved.Left = s.left()
	s.saved.Record.Status = provider.Paused
	err := errors.Join(s.saved.store(s.state), s.link.Call(ctx, wire.OpDeadline, 0, nil))
	if err == nil {
		err = s.backend.Pause(ctx, s.id)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot pause sandbox %s: %w", s.id, err), s.runFor(ctx, s.saved.Left))
	}
	return nil, nil
}

func (s *supervisor) resume(ctx context.Context, _ any) (any, error) {
	if !s.saved.isPaused() {
		return nil, nil
	}
	if err := s.backend.Resume(ctx, s.id); err != nil {
		return nil, fmt.Errorf("cannot resume sandbox %s: %w", s.id, err)
	}
	err := s.runFor(ctx, s.saved.Left)
	if err != nil {
		s.stop(err) // the next supervisor finds it running
	}
	return nil, err
}

// forward gives a port the same address each time, also under a later supervisor.
func (s *supervisor) forward(_ context.Context, port uint16) (string, error) {
	if s.saved.Forwards[port] == "" {
		if err := s.listen(port, "127.0.0.1:0"); err != nil {
			return "", err
		}
	}
	return s.saved.Forwards[port], s.saved.store(s.state)
}

func (s *supervisor) listen(port uint16, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	s.listeners, s.saved.Forwards[port] = append(s.listeners, listener), listener.Addr().String()
	go daemon.Accept(listener, func(conn net.Conn) {
		if guest := s.guest.Load(); guest != nil {
			go guest.Forward(s.ctx, conn, port)
		} else {
			wire.Abort(conn)
		}
	})
	return nil
}
