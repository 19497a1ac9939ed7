package egress

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxConnections bounds the memory and file descriptors that a sandbox can take from the host.
const maxConnections = 1024

// connection is the sandbox's end of an outbound connection. It counts bytes, and can look ahead.
type connection struct {
	net.Conn
	target netrule.Target
	// cut ends the connection and the work for it.
	cut            context.CancelFunc
	reader         io.Reader
	sent, received atomic.Int64
	// admitted is set once the rules have allowed it.
	admitted atomic.Bool

	mu    sync.Mutex
	entry netlog.Entry
}

func newConnection(conn net.Conn, target netrule.Target, cut context.CancelFunc) *connection {
	c := &connection{Conn: conn, target: target, cut: cut}
	c.reader = readerFunc(func(p []byte) (int, error) {
		n, err := conn.Read(p)
		c.sent.Add(int64(n))
		return n, err
	})
	return c
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (c *connection) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c *connection) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.received.Add(int64(n))
	return n, err
}

// CloseWrite passes on a half-close.
func (c *connection) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// Reset aborts a stream. After CloseWrite, its peer still gets what was written.
func (c *connection) Reset() error {
	if stream, ok := c.Conn.(interface{ Reset() error }); ok {
		return stream.Reset()
	}
	return c.Close()
}

// lookAhead lets look read from the connection, and then gives those bytes out again.
func (c *connection) lookAhead(look func(io.Reader)) {
	var seen bytes.Buffer
	look(io.TeeReader(c.reader, &seen))
	c.reader = io.MultiReader(&seen, c.reader)
}

type protocol int

const (
	protocolOther protocol = iota
	protocolTLS
	protocolHTTP
)

// sniff waits for the client's first bytes.
func (c *connection) sniff() (found protocol) {
	const handshakeRecord, longestMethod = 0x16, 16
	c.lookAhead(func(r io.Reader) {
		start := bufio.NewReaderSize(r, longestMethod)
		for i := range longestMethod {
			b, err := start.ReadByte()
			switch {
			case err != nil:
			case i == 0 && b == handshakeRecord:
				found = protocolTLS
			case i > 0 && b == ' ':
				found = protocolHTTP
			case b >= 'A' && b <= 'Z':
				continue
			}
			return
		}
	})
	return found
}

// abort makes the client see a failure, not a clean end.
func (c *connection) abort() { wire.Abort(c.Conn) }

// conclude sets what the log will say. A refusal is final.
func (c *connection) conclude(result netlog.Result, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entry.Result != netlog.Refused {
		c.entry.Result, c.entry.Reason = result, reason
	}
}

func (c *connection) logEntry(open bool) netlog.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entry
	entry.Open = open
	if entry.Result != netlog.Refused {
		entry.Sent, entry.Received = c.sent.Load(), c.received.Load()
	}
	return entry
}

// connections is the set of open connections.
type connections struct {
	mu      sync.Mutex
	set     map[*connection]struct{}
	closed  bool
	serving sync.WaitGroup
	count   atomic.Uint64
}

// add reports whether there was room. If so, the caller must call remove.
func (s *connections) add(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.set) == maxConnections {
		return false
	}
	if s.set == nil {
		s.set = map[*connection]struct{}{}
	}
	s.set[c] = struct{}{}
	s.serving.Add(1)
	return true
}

func (s *connections) remove(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.set, c)
	s.serving.Done()
}

func (s *connections) list() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.set))
}

func (s *connections) closeAll() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	for _, c := range s.list() {
		c.cut()
	}
	s.serving.Wait()
}
