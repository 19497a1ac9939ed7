// Package supervised is a provider.Sandbox behind the socket of a supervisor on
// this machine. It calls no engine and imports nothing heavy (see package quickrun).
package supervised

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Sandbox is a connection to the supervisor of a program's sandbox.
type Sandbox struct {
	guest
	link *wire.Link
}

// Over uses a connection to a supervisor.
func Over(conn net.Conn, st state.Dir, id string) *Sandbox {
	link := wire.NewLink(conn, wire.Caller, wire.MaxFrame)
	hasEnded := func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		answer := link.Call(ctx, wire.OpRecord, nil, nil)
		_, err := os.Stat(Folder(st, id))
		return errors.Is(answer, wire.ErrEnded) || errors.Is(err, fs.ErrNotExist)
	}
	return &Sandbox{guest: guest{id: id, calls: sandbox.GuestOver(link).WithDoors(Doors(st, id)), hasEnded: hasEnded}, link: link}
}

// Dial returns nil if no supervisor listens for that id.
func Dial(st state.Dir, id string) (*Sandbox, error) {
	if !IsID(id) {
		return nil, nil
	}
	conn, err := Socket(st, id).Dial()
	if conn == nil {
		return nil, err
	}
	return Over(conn, st, id), nil
}

// Call makes a call to the supervisor itself.
func (s *Sandbox) Call(ctx context.Context, op wire.Kind, request, reply any) error {
	return s.explain(s.link.Call(ctx, op, request, reply))
}

// Record implements provider.Lifecycle.
func (s *Sandbox) Record(ctx context.Context) (record provider.Record, err error) {
	err = s.Call(ctx, wire.OpRecord, nil, &record)
	return record, err
}

// SetTimeout implements provider.Lifecycle.
func (s *Sandbox) SetTimeout(ctx context.Context, timeout time.Duration) error {
	if err := provider.CheckTimeout(timeout); err != nil {
		return err
	}
	return s.Call(ctx, wire.OpTimeout, timeout, nil)
}

// Pause implements provider.Lifecycle.
func (s *Sandbox) Pause(ctx context.Context) error { return s.Call(ctx, wire.OpPause, nil, nil) }

// Resume implements provider.Lifecycle.
func (s *Sandbox) Resume(ctx context.Context) error { return s.Call(ctx, wire.OpResume, nil, nil) }

// Kill implements provider.Lifecycle.
func (s *Sandbox) Kill(ctx context.Context) error {
	if err := s.Call(ctx, wire.OpStop, nil, nil); !errors.Is(err, wire.ErrEnded) {
		return err
	}
	return nil
}

// PortURL implements provider.Sandbox.
func (s *Sandbox) PortURL(ctx context.Context, port uint16) (string, error) {
	var address string
	err := s.Call(ctx, wire.OpForward, port, &address)
	return "http://" + address, err
}

// Close implements provider.Lifecycle.
func (s *Sandbox) Close() error { return s.link.Close() }
