package epp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// The steps of stopping a plugin. Tests shorten them.
var (
	shutdownTime = 2 * time.Second
	exitTime     = 3 * time.Second
)

// conn is JSON-RPC with one process of a plugin.
type conn struct {
	voice
	child       *child
	callTimeout time.Duration
	log         func(string)

	// requests has no buffer, so that a call which has given up is never sent.
	requests, cancels chan []byte
	// dead is closed when the process is gone, and failure says why.
	dead    chan struct{}
	failure error
	failing sync.Once
	// retired is closed when it is to get no new calls, and to stop after those that it has.
	retired chan struct{}
	retire  func()

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*request
	streams map[text]*stream
	// early holds output whose process the plugin has yet to name in a reply.
	early     []event
	earlySize int
}

// request is one call.
type request struct {
	method string
	params params
	// timeout, unless 0, replaces the manifest's.
	timeout time.Duration
	// stream, if set, gets the notifications of the process that the reply names.
	stream *stream

	reply chan message
}

func newConn(child *child, voice voice, callTimeout time.Duration, log func(string)) *conn {
	c := &conn{
		voice: voice, child: child, callTimeout: callTimeout, log: log,
		requests: make(chan []byte), cancels: make(chan []byte, 64), dead: make(chan struct{}), retired: make(chan struct{}),
		pending: map[int64]*request{}, streams: map[text]*stream{},
	}
	c.retire = sync.OnceFunc(func() { close(c.retired) })
	go c.read()
	go c.write()
	return c
}

func (c *conn) usable() bool { return !isClosed(c.retired) && !isClosed(c.child.exited) }

// call decodes the reply into result, which may be nil.
func (c *conn) call(ctx context.Context, r request, result any) error {
	r.reply = make(chan message, 1)
	id := c.register(&r)
	defer c.forget(id)
	line, err := json.Marshal(params{"jsonrpc": "2.0", "id": id, "method": r.method, "params": r.params})
	if err != nil {
		return err
	}
	timeout := cmp.Or(r.timeout, c.callTimeout)
	expired := time.After(timeout)
	for unsent := c.requests; err == nil; {
		select {
		case unsent <- line:
			unsent = nil
		case reply := <-r.reply:
			return c.decode(r.method, reply, result)
		case <-c.dead:
			if len(r.reply) == 0 {
				return c.failure
			}
		case <-ctx.Done():
			err = ctx.Err()
		case <-expired:
			// It may be stuck for good, so later calls get another process.
			defer c.retire()
			err = c.fault(provider.CodeNoAnswer, fmt.Sprintf("did not answer %s within %v", r.method, timeout), checkIt(c.id))
		}
		if err != nil && unsent == nil && r.method != "initialize" && r.method != "shutdown" {
			c.cancel(id)
		}
	}
	return err
}

func (c *conn) register(r *request) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.pending[c.lastID] = r
	return c.lastID
}

func (c *conn) forget(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, id)
	if !c.awaitsProcess() {
		c.early, c.earlySize = nil, 0
	}
}

func (c *conn) cancel(id int64) {
	select {
	case c.cancels <- fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"$/cancel","params":{"id":%d}}`, id):
	default: // it reads nothing anyway
	}
}

func (c *conn) decode(method string, reply message, result any) error {
	if reply.Error != nil {
		return c.translate(method, reply.Error)
	}
	if result == nil || reply.Result == nil {
		return nil
	}
	if err := json.Unmarshal(reply.Result, result); err != nil {
		return c.violation(fmt.Sprintf("gave a reply to %s that has the wrong form: %s", method, c.quote(string(reply.Result))))
	}
	return nil
}

// write alone blocks on a plugin that does not read. A failed write shows as a crash or a timeout.
func (c *conn) write() {
	defer closeAll(c.child.stdin)
	for {
		var line []byte
		select {
		case line = <-c.cancels: // first, or a shutdown could overtake it
		default:
			select {
			case line = <-c.cancels:
			case line = <-c.requests:
			case <-c.dead:
				return
			}
		}
		_, _ = c.child.stdin.Write(append(line, '\n'))
	}
}

// fail kills the process before any caller learns why.
func (c *conn) fail(why error) {
	c.failing.Do(func() {
		c.retire()
		c.child.kill()
		c.failure = why
		close(c.dead)
	})
}

// live returns when the process is gone. It stops it at stopping, or when it is retired and has no work left.
func (c *conn) live(stopping <-chan struct{}) {
	select {
	case <-stopping:
	case <-c.retired:
	}
	for !isClosed(stopping) && !c.child.exitsWithin(100*time.Millisecond) && c.busy(nil) {
	}
	c.retire()
	_ = c.call(context.Background(), request{method: "shutdown", params: params{}, timeout: shutdownTime}, nil) // the next steps do without it
	closeAll(c.child.stdin)
	if !c.child.exitsWithin(exitTime) {
		c.child.signal(syscall.SIGTERM)
		c.child.exitsWithin(exitTime)
	}
	c.fail(errClosed)
}
