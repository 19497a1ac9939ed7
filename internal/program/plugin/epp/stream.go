package epp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	// A stream holds up to queuedEvents pieces of eventSize bytes.
	queuedEvents, eventSize = 2048, 4 << 10
	// maxEarly bounds the output that comes before its process's id. An event counts for at least eventOverhead.
	maxEarly, eventOverhead = 16 << 20, 128
)

// patience is how long a stream that nobody reads may hold up the other users of the plugin's one pipe. Tests shorten it.
var patience = 2 * time.Second

// event is a piece of a process's output, or its end.
type event struct {
	process  text
	data     []byte
	isStderr bool
	isExit   bool
	status   int
}

// stream carries the notifications of one process or terminal.
type stream struct {
	// id and backlog are set before the call that starts the process returns.
	id      text
	backlog []event
	events  chan event
	// ended is closed once the exit is in the queue.
	ended chan struct{}
	// closed means that further events are dropped: the reader has left, or was too slow.
	closed chan struct{}
	close  func()
	// kept means that the process is meant to go on without a reader.
	kept bool
}

func newStream(kept bool) *stream {
	s := &stream{events: make(chan event, queuedEvents), ended: make(chan struct{}), closed: make(chan struct{}), kept: kept}
	s.close = sync.OnceFunc(func() { close(s.closed) })
	return s
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// open makes a call whose reply names a process.
func (c *conn) open(ctx context.Context, r request) error {
	err := c.call(ctx, r, nil)
	if err == nil && r.stream.id == "" {
		err = c.violation("gave a reply to " + r.method + " with no process_id of its own")
	}
	if err != nil {
		r.stream.close()
	}
	return err
}

// adopt runs in the reader, with mu held, so that no notification falls between the early ones and the rest.
func (c *conn) adopt(s *stream, result json.RawMessage) {
	var reply struct {
		Process text `json:"process_id"`
	}
	if json.Unmarshal(result, &reply) != nil || reply.Process == "" {
		return
	}
	if other := c.streams[reply.Process]; other != nil && !isClosed(other.closed) {
		return
	}
	s.id = reply.Process
	c.early = slices.DeleteFunc(c.early, func(e event) bool {
		if e.process == s.id {
			s.backlog, c.earlySize = append(s.backlog, e), c.earlySize-e.size()
		}
		return e.process == s.id
	})
	if slices.ContainsFunc(s.backlog, func(e event) bool { return e.isExit }) {
		close(s.ended)
	} else {
		c.streams[s.id] = s
	}
}

func (e event) size() int { return eventOverhead + len(e.process) + len(e.data) }

// awaitsProcess needs mu.
func (c *conn) awaitsProcess() bool {
	for _, r := range c.pending {
		if r.stream != nil {
			return true
		}
	}
	return false
}

// busy reports whether the process has work other than that stream.
func (c *conn) busy(except *stream) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.streams {
		if s != except && (s.kept || !isClosed(s.closed)) {
			return true
		}
	}
	return len(c.pending) > 0
}

func (c *conn) notified(m message) error {
	if !slices.Contains([]string{"log", "exec.output", "exec.exit", "pty.output", "pty.exit"}, m.Method) {
		return nil
	}
	var note struct {
		Process               text `json:"process_id"`
		Stream, Data, Message text
		Bytes                 []byte  `json:"data_b64"`
		Status                float64 `json:"exit_code"`
	}
	err := json.Unmarshal(m.Params, &note)
	if m.Method == "log" {
		c.log(c.quote(string(note.Message)))
		return nil
	} else if err != nil {
		return c.violation(fmt.Sprintf("sent %s in the wrong form, and was stopped: %s", m.Method, c.quote(string(m.Params))))
	}
	e := event{process: note.Process, data: []byte(note.Data), isStderr: note.Stream == "stderr", status: int(note.Status)}
	if e.isExit = m.Method == "exec.exit" || m.Method == "pty.exit"; m.Method == "pty.output" {
		e.data = note.Bytes
	}
	s, err := c.route(e)
	if s == nil {
		return err
	}
	if e.isExit {
		c.deliver(s, e)
		close(s.ended)
		return nil
	}
	for piece := range slices.Chunk(e.data, eventSize) {
		c.deliver(s, event{data: piece, isStderr: e.isStderr})
	}
	return nil
}

// route finds an event's stream. With none, it keeps the event if a reply could yet name its process.
func (c *conn) route(e event) (*stream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.streams[e.process]
	switch {
	case s != nil && e.isExit:
		delete(c.streams, e.process)
	case s == nil && c.awaitsProcess():
		if c.early, c.earlySize = append(c.early, e), c.earlySize+e.size(); c.earlySize > maxEarly {
			return nil, c.violation(fmt.Sprintf("sent more than %d MiB of output for processes that it had not named, and was stopped", maxEarly>>20))
		}
	}
	return s, nil
}

// deliver waits for a slow reader, as a pipe would, which in turn slows the plugin.
func (c *conn) deliver(s *stream, e event) {
	for !isClosed(s.closed) {
		select {
		case s.events <- e:
			return
		case <-s.closed:
		case <-c.dead:
			return
		case <-time.After(patience):
			if c.busy(s) {
				s.close()
			}
		}
	}
}

// next waits for a stream's next event. It returns context.DeadlineExceeded at expired, unless the process has ended.
func (c *conn) next(ctx context.Context, s *stream, expired <-chan struct{}) (e event, err error) {
	for {
		switch {
		case ctx.Err() != nil:
			return e, context.Cause(ctx)
		case len(s.backlog) > 0:
			e, s.backlog = s.backlog[0], s.backlog[1:]
			return e, nil
		case isClosed(s.closed):
			return e, c.fault(provider.CodeExec, "has one pipe for all calls, and a command's unread output blocked it", "read the output faster, or send it to a file")
		case isClosed(expired) && !isClosed(s.ended):
			return e, context.DeadlineExceeded
		case isClosed(c.dead) && len(s.events) == 0:
			return e, c.failure
		}
		select {
		case e = <-s.events:
			return e, nil
		case <-ctx.Done():
		case <-s.closed:
		case <-expired:
		case <-c.dead:
		}
	}
}
