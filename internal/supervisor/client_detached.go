package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/client/detached"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// heldSession is a detached session. The supervisor is its client and its terminal.
type heldSession struct {
	wire.Detached
	client   *client
	terminal *heldTerminal
	// exited is closed when the process has ended. done is, when the work that follows a session has.
	exited, done chan struct{}
	exit         wire.Exit
	farewell     wire.Farewell
}

// keep starts a process, and moves this client's session to it.
func (c *client) keep(request wire.Exec) (wire.Detached, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if !c.counted || c.visit == nil {
		return wire.Detached{}, errors.New("there is no session to detach")
	}
	guest := sandbox.GuestOver(c.guest)
	process, err := guest.Start(c.ctx, request)
	if err != nil {
		return wire.Detached{}, err
	}
	id := make([]byte, 3)
	_, _ = rand.Read(id) // it never fails
	h := &heldSession{
		Detached: wire.Detached{
			ID: fmt.Sprintf("%x", id), Command: ui.OneLine(fmt.Sprintf("%.60s", cmp.Or(strings.Join(request.Argv, " "), "shell"))), Started: time.Now(),
		},
		client:   &client{supervisor: c.supervisor, counted: true, visit: c.visit},
		terminal: &heldTerminal{ctx: c.ctx, guest: guest, pid: process.PID()},
		exited:   make(chan struct{}),
		done:     make(chan struct{}),
	}
	c.visit.terminal = true
	c.mutex.Lock()
	c.counted, c.visit = false, nil
	c.held = append(c.held, h)
	c.info.Detached = append(slices.Clone(c.info.Detached), h.Detached)
	c.mutex.Unlock()
	c.clients.Go(func() { h.run(process) })
	return h.Detached, nil
}

func (h *heldSession) run(process sandbox.Process) {
	defer close(h.done)
	s := h.client.supervisor
	s.running.RLock()
	exit, err := process.Wait(sandbox.Output{Stdout: h.terminal, Stderr: h.terminal, Stopped: func() {
		_ = h.terminal.guest.Signal(s.ctx, process.PID(), syscall.SIGCONT) // there is no shell for Ctrl-Z to return to
	}})
	s.running.RUnlock()
	if h.exit = exit; err != nil {
		h.exit.Status = 128 + int(syscall.SIGKILL)
		// The reason for a lost channel arrives a moment later.
		select {
		case <-s.ctx.Done():
		case <-time.After(time.Second):
		}
	}
	close(h.exited)
	h.client.beforeEnd = h.save
	h.client.leave()
}

// save runs while the supervisor can still be reached, so that `attach` finds the session in one place or the other.
func (h *heldSession) save(farewell wire.Farewell) {
	s := h.client.supervisor
	h.farewell = farewell
	notices := slices.Clone(farewell.Notices)
	for _, question := range farewell.Questions {
		notices = append(notices, question.Unasked)
	}
	ended := detached.Ended{Detached: h.Detached, Exit: h.exit, At: time.Now()}
	if err := detached.Of(s.State.Project(s.Project.ID)).Save(ended, h.terminal.finish(), notices); err != nil {
		log.Print(err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.info.Detached = slices.DeleteFunc(slices.Clone(s.info.Detached), func(d wire.Detached) bool { return d.ID == h.ID })
}

func (s *supervisor) heldSessions() []*heldSession {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.held
}

func (s *supervisor) findHeld(id string) (*heldSession, error) {
	for _, h := range s.heldSessions() {
		if h.ID == id {
			return h, nil
		}
	}
	return nil, fmt.Errorf("this sandbox has no detached session %q", id)
}

// follow shows a detached session to a client, until it ends or another client asks for it.
func (c *client) follow(stream *wire.Stream, id string) error {
	h, err := c.findHeld(id)
	if err != nil {
		return err
	}
	// It is not counted: the visit is for its pastes, and its answers at the end.
	c.turn.Lock()
	c.visit = h.client.visit
	c.turn.Unlock()
	// A viewer that does not read must not hold up the sandbox's end.
	defer context.AfterFunc(c.ctx, func() { _ = stream.SetWriteDeadline(time.Now().Add(time.Second)) })()
	left := h.terminal.show(stream)
	defer h.terminal.hide(stream)
	select {
	case <-left:
		return nil
	case <-h.exited:
		_ = stream.SetWriteDeadline(time.Time{})
		return wire.Send(stream, wire.KindExit, h.exit)
	}
}

// collect gives the end of a detached session to the client that saw it.
func (c *client) collect(id string) (*wire.Farewell, error) {
	h, err := c.findHeld(id)
	if err != nil {
		return nil, err
	}
	select {
	case <-h.exited:
		<-h.done
		return &h.farewell, nil
	default:
		return nil, nil
	}
}
