package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// client is one connection from a command.
type client struct {
	*supervisor
	link      *wire.Link
	isCreator bool

	// turn orders this client's attach, detach and answers.
	turn sync.Mutex
	// counted means that it keeps the sandbox alive. It has a visit once it is admitted.
	counted bool
	visit   *visit
	// beforeEnd, if set, sees the farewell before the sandbox ends with this session.
	beforeEnd func(wire.Farewell)
}

func (s *supervisor) serve(conn net.Conn, isCreator bool) {
	c := &client{supervisor: s, link: wire.NewLink(conn, wire.Callee, wire.MaxFrame), isCreator: isCreator}
	if isCreator {
		c.count()
	}
	s.clients.Go(func() {
		handlers := wire.Handlers{
			wire.OpDescribe:    wire.Unary(c.describe),
			wire.OpAttach:      wire.Unary(c.attach),
			wire.OpDetach:      wire.Unary(c.detach),
			wire.OpAnswer:      wire.Unary(c.answer),
			wire.OpStop:        wire.Unary(c.stop),
			wire.OpAddPorts:    wire.Unary(c.addPorts),
			wire.OpRemovePorts: wire.Unary(c.removePorts),
			wire.OpPaste:       wire.Unary(c.paste),
			wire.OpKeep:        wire.Unary(c.keep),
			wire.OpReturn:      wire.Streaming(c.follow),
			wire.OpCollect:     wire.Unary(c.collect),
			wire.OpNetwork:     wire.Unary(c.network),
		}
		for _, op := range wire.Relayed {
			handlers[op] = c.relay
		}
		c.link.Serve(handlers)
		_ = c.link.Close()
		// Questions and progress were on the creator's terminal, so its leaving ends the start.
		if isCreator && !s.hasStarted() {
			s.end(errDone)
		}
		_, _ = c.detach(wire.Detach{Unseen: true})
	})
}

func (c *client) describe(any) (wire.Info, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	info := c.info
	info.Ports = c.ports.List()
	info.Ending = c.closing || c.ctx.Err() != nil
	return info, nil
}

// count adds this client to the sessions, unless the sandbox is ending.
func (c *client) count() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.counted && !c.closing && c.ctx.Err() == nil {
		c.counted = true
		c.info.Sessions++
	}
	return c.counted
}

// uncount reports whether this was the last session. From then on none is admitted.
func (c *client) uncount() (wasLast bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.counted {
		return false
	}
	c.counted = false
	c.info.Sessions--
	c.closing = c.closing || c.info.Sessions == 0
	return c.info.Sessions == 0
}

func (c *client) attach(request wire.Attach) (wire.Welcome, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if !c.count() {
		return wire.Welcome{Ending: true}, nil
	}
	select {
	case <-c.started:
	case <-c.link.Done():
		c.leave()
		return wire.Welcome{}, net.ErrClosed
	}
	if c.startErr != nil && c.isCreator && !errors.Is(c.startErr, context.Canceled) {
		return wire.Welcome{}, c.startErr
	}
	if cause := context.Cause(c.ctx); cause != nil && c.isCreator && !errors.Is(cause, errDone) {
		return wire.Welcome{}, cause
	} else if cause != nil {
		return wire.Welcome{Ending: true}, nil
	}
	v := &visit{hostEnv: request.HostEnv, terminal: request.Terminal}
	if err := c.attachConcerns(v); err != nil {
		return wire.Welcome{}, blameContainer(err)
	}
	c.visit = v
	return wire.Welcome{Env: v.env, Prepare: v.prepare, Notices: append(c.takeNotices(), v.takeNotices()...)}, nil
}

func (c *client) detach(request wire.Detach) (wire.Farewell, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.counted && c.visit != nil {
		c.visit.unseen = request.Unseen
	}
	return c.leave(), nil
}

func (c *client) leave() (farewell wire.Farewell) {
	if !c.counted {
		return farewell
	}
	wasLast := c.uncount()
	if wasLast {
		defer c.end(errDone)
	}
	if c.beforeEnd != nil {
		defer func() { c.beforeEnd(farewell) }()
	}
	if c.visit == nil {
		return farewell
	}
	select {
	case <-c.guest.Done(): // the reason arrives a moment later
		<-c.ctx.Done()
	default:
	}
	if cause := context.Cause(c.ctx); cause != nil {
		<-c.gone
		c.visit.notify("%v", cause)
	} else if wasLast {
		c.endProcesses()
	}
	c.visit.last = wasLast
	c.detachConcerns(c.visit)
	return wire.Farewell{Notices: append(c.takeNotices(), c.visit.takeNotices()...), Questions: c.visit.questions}
}

func (c *client) answer(answer wire.Answer) ([]string, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.visit == nil || answer.ID < 0 || answer.ID >= len(c.visit.onYes) {
		return nil, fmt.Errorf("question %d was not asked", answer.ID)
	}
	return c.visit.onYes[answer.ID]()
}

func (c *client) stop(any) (any, error) {
	c.end(errors.New("the sandbox was stopped by `agentbox stop`"))
	<-c.gone
	for _, h := range c.heldSessions() {
		<-h.done
	}
	return nil, nil
}

func (c *client) relay(stream *wire.Stream, request *wire.Frame) error {
	if !c.isRunning() || c.ctx.Err() != nil { // what began now could outlast the last sweep
		return errNotRunning
	}
	if request.Kind == wire.OpExec {
		c.running.RLock()
		defer c.running.RUnlock()
	}
	return c.guest.Relay(stream, request)
}
