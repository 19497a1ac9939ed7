// Package sandbox is how commands find and use running sandboxes, through
// their supervisors' sockets. It loads no Compose file and calls no engine.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const describeTimeout = 15 * time.Second

// Sandbox is a connection to one sandbox's supervisor.
type Sandbox struct {
	wire.Info
	Guest
}

// Over uses a connection to a supervisor. Its Info is empty.
func Over(conn net.Conn) *Sandbox {
	return &Sandbox{Guest: GuestOver(wire.NewLink(conn, wire.Caller, wire.MaxFrame))}
}

// Dial connects to the supervisor at a socket. It returns nil if that sandbox has ended.
func Dial(ctx context.Context, socket Socket) (*Sandbox, error) {
	conn, err := socket.Dial()
	if conn == nil {
		return nil, err
	}
	box := Over(conn)
	bounded, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	if err = box.link.Call(bounded, wire.OpDescribe, nil, &box.Info); err == nil {
		return box, nil
	}
	box.Close()
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the supervisor at %s does not answer; resume or kill its `agentbox supervise` process", socket)
	}
	return nil, ctx.Err()
}

// List connects to a project's sandboxes, newest first. It also returns those that it reached before an error.
func List(ctx context.Context, st state.Dir, projectID string) (All, error) {
	var all All
	var failures []error
	for _, socket := range Sockets(st, projectID) {
		box, err := Dial(ctx, socket)
		if failures = append(failures, err); box != nil {
			all = append(all, box)
		}
	}
	return all, errors.Join(failures...)
}

// ListEverywhere is List for every project.
func ListEverywhere(ctx context.Context, st state.Dir) (All, error) {
	projects, _ := os.ReadDir(st.Sockets()) // no folder, no sandboxes
	var all All
	var failures []error
	for _, entry := range projects {
		boxes, err := List(ctx, st, entry.Name())
		all, failures = append(all, boxes...), append(failures, err)
	}
	return all, errors.Join(failures...)
}

// All is a list of connections.
type All []*Sandbox

// Close closes every connection.
func (all All) Close() {
	for _, box := range all {
		box.Close()
	}
}

// Live leaves out the sandboxes that are being removed.
func (all All) Live() All {
	return slices.DeleteFunc(slices.Clone(all), func(box *Sandbox) bool { return box.Ending })
}

// Stop stops them side by side, and returns when their containers are gone.
func (all All) Stop(ctx context.Context) error {
	failures := make([]error, len(all))
	var stopping sync.WaitGroup
	for i, box := range all {
		stopping.Go(func() { failures[i] = box.Stop(ctx) })
	}
	stopping.Wait()
	return errors.Join(failures...)
}

// ErrNoMatch means that Pick found none.
var ErrNoMatch = errors.New("no running sandbox matches")

// Pick returns the one sandbox whose name or id starts with prefix.
func (all All) Pick(prefix string) (*Sandbox, error) {
	var matches All
	for _, box := range all.Live() {
		if prefix != "" && (strings.HasPrefix(box.Name, prefix) || strings.HasPrefix(box.ID, prefix)) {
			matches = append(matches, box)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w %q here; `agentbox ps` lists them with their projects", ErrNoMatch, prefix)
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%d sandboxes match %q; give more of the name or id that `agentbox ps` shows", len(matches), prefix)
}

// Close ends the connection, and with it any session on it.
func (s *Sandbox) Close() { _ = s.link.Close() }

// Attach waits until the sandbox is ready, and keeps it alive until Detach or Close.
func (s *Sandbox) Attach(ctx context.Context, request wire.Attach) (welcome wire.Welcome, err error) {
	err = s.link.Call(ctx, wire.OpAttach, request, &welcome)
	return welcome, err
}

// Detach returns when the supervisor has finished the work that follows a session.
func (s *Sandbox) Detach(ctx context.Context, request wire.Detach) (farewell wire.Farewell, err error) {
	err = s.link.Call(ctx, wire.OpDetach, request, &farewell)
	return farewell, err
}

// Answer says yes to one of Detach's questions, and returns what to tell the user.
func (s *Sandbox) Answer(ctx context.Context, question wire.Question) (notices []string, err error) {
	err = s.link.Call(ctx, wire.OpAnswer, wire.Answer{ID: question.ID}, &notices)
	return notices, err
}

// Network returns the rules for outbound connections that are in force.
func (s *Sandbox) Network(ctx context.Context) (network wire.Network, err error) {
	err = s.link.Call(ctx, wire.OpNetwork, nil, &network)
	return network, err
}

// Stop ends every session, and returns when the container is gone.
func (s *Sandbox) Stop(ctx context.Context) error {
	if err := s.link.Call(ctx, wire.OpStop, nil, nil); err != nil {
		return fmt.Errorf("cannot stop %s: %w", s.Name, err)
	}
	return nil
}
