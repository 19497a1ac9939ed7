package local

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/egress"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Task says how a supervisor comes by its sandbox.
type Task string

// The tasks.
const (
	// Adopt waits for the creator to hand over a new container.
	Adopt Task = "adopt"
	// Revive takes a dead supervisor's place.
	Revive Task = "revive"
)

type supervisor struct {
	state state.Dir
	id    string
	// ctx ends when this process should. The sandbox ends too if the cause is wire.ErrEnded.
	ctx  context.Context
	stop context.CancelCauseFunc
	// guest is nil while the sandbox is paused, or not started.
	guest atomic.Pointer[wire.Link]
	// starting is set while adopt waits for the back end, which no listing should wait for.
	starting atomic.Bool
	// done is closed when nothing is left to do but answer. failure then says what could not be removed.
	done    chan struct{}
	failure error
	clients sync.WaitGroup

	// mutex orders the changes to the sandbox as a whole, and guards all below.
	mutex     sync.Mutex
	backend   Backend
	saved     saved
	link      *wire.Link
	gateway   *egress.Gateway
	deadline  *time.Timer
	listeners []net.Listener
}

// Supervise looks after one sandbox until it ends. If ctx ends first, the sandbox goes on alone.
func (p *Provider) Supervise(ctx context.Context, id string, task Task) error {
	listener, creator, err := daemon.Inherit()
	if err != nil {
		return err
	}
	s := &supervisor{state: p.State, id: id, done: make(chan struct{})}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	reaching, cancel := context.WithTimeout(s.ctx, 2*patience)
	defer cancel()
	if p.KeepsTime && task == Revive && isOverdue(p.State, id) {
		err = wire.ErrEnded
	} else if s.backend, err = p.reach(reaching); err == nil && task == Revive {
		err = s.revive()
	}
	if err != nil {
		s.stop(err)
	}
	s.serve(creator, task == Adopt)
	s.clients.Go(func() { daemon.Accept(listener, func(conn net.Conn) { s.serve(conn, false) }) })
	go daemon.Settle(s.ctx, func(err error) {
		log.Printf("%s: %v", id, err)
		s.stop(wire.ErrEnded)
	})

	<-s.ctx.Done()
	if s.failure = s.shutDown(); s.failure != nil {
		log.Printf("%s: %v", id, s.failure)
	}
	close(s.done)
	_ = listener.Close()
	s.clients.Wait()
	return nil
}

func (s *supervisor) serve(conn net.Conn, isCreator bool) {
	link := wire.NewLink(conn, wire.Callee, wire.MaxFrame)
	handlers := wire.Handlers{
		wire.OpRecord:  wire.Unary(s.record),
		wire.OpTimeout: change(s, s.setTimeout),
		wire.OpPause:   change(s, s.pause),
		wire.OpResume:  change(s, s.resume),
		wire.OpForward: change(s, s.forward),
		wire.OpStop:    wire.Unary(s.kill),
	}
	for _, op := range wire.Relayed {
		handlers[op] = s.relay
	}
	if isCreator {
		handlers[wire.OpAdopt] = changeWithin(startPatience, s, s.adopt)
		handlers[wire.OpAllow] = change(s, s.allow)
	}
	s.clients.Go(func() {
		go link.Serve(handlers)
		select {
		case <-link.Done():
		case <-s.done:
			s.linger(link)
		}
		if _, err := os.Stat(savedPath(s.state, s.id)); isCreator && err != nil {
			s.stop(wire.ErrEnded)
		}
	})
}

// linger tells a client that stays why its calls fail, but not for ever.
func (s *supervisor) linger(link *wire.Link) {
	select {
	case <-link.Done():
	case <-time.After(2 * time.Second):
		_ = link.Close()
	}
}

// change makes a handler of a call that needs the sandbox to itself.
func change[Request, Reply any](s *supervisor, apply func(context.Context, Request) (Reply, error)) wire.Handler {
	return changeWithin(patience, s, apply)
}

func changeWithin[Request, Reply any](limit time.Duration, s *supervisor, apply func(context.Context, Request) (Reply, error)) wire.Handler {
	return wire.Unary(func(request Request) (reply Reply, err error) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.ctx.Err() != nil {
			return reply, s.whyStopped()
		}
		ctx, cancel := context.WithTimeout(s.ctx, limit)
		defer cancel()
		return apply(ctx, request)
	})
}

func (s *supervisor) whyStopped() error { return context.Cause(s.ctx) }

// isStopping waits, after the channel has ended, until it is known why.
func (s *supervisor) isStopping() bool {
	if guest := s.guest.Load(); guest != nil {
		select {
		case <-guest.Done():
			<-s.ctx.Done()
		default:
		}
	}
	return s.ctx.Err() != nil
}

// record is empty until the sandbox is adopted.
func (s *supervisor) record(any) (provider.Record, error) {
	if s.starting.Load() {
		return provider.Record{}, nil
	}
	s.mutex.Lock()
	last := s.saved
	s.mutex.Unlock()
	if last.Record.ID != "" && last.isOverdue() { // timers stand still while the machine sleeps
		s.stop(wire.ErrEnded)
	}
	if s.isStopping() {
		<-s.done
		return provider.Record{}, s.whyStopped()
	}
	if last.isPaused() {
		last.Record.Ends = time.Now().Add(last.Left)
	}
	return last.Record, nil
}

func (s *supervisor) relay(stream *wire.Stream, request *wire.Frame) error {
	guest := s.guest.Load()
	switch {
	case s.isStopping():
		return s.whyStopped()
	case guest == nil:
		return wire.ErrPaused
	}
	return guest.Relay(stream, request)
}

func (s *supervisor) kill(any) (any, error) {
	s.stop(wire.ErrEnded)
	<-s.done
	if s.failure != nil {
		return nil, s.failure
	}
	return nil, s.whyStopped()
}

// shutDown keeps the folder until the container is gone, so that another supervisor can finish the job.
func (s *supervisor) shutDown() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	if s.link != nil {
		_ = s.link.Close()
	}
	if s.gateway != nil {
		s.gateway.Close()
	}
	_, unsaved := os.Stat(savedPath(s.state, s.id))
	if unsaved == nil && !errors.Is(s.whyStopped(), wire.ErrEnded) {
		return nil
	}
	if s.backend != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
		defer cancel()
		_, keepsTime := s.backend.(Timekeeper)
		if err := s.backend.Remove(ctx, s.id); err != nil && (!keepsTime || !s.saved.isOverdue()) {
			return err
		}
	}
	// The socket goes last: a command that finds none starts another supervisor.
	folder := supervised.Folder(s.state, s.id)
	ended := folder + ".ended"
	if err := os.Rename(folder, ended); err != nil && !errors.Is(err, fs.ErrNotExist) { // an interrupted creator removes it
		return err
	}
	return os.RemoveAll(ended)
}
