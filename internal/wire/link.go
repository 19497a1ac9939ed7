package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/libp2p/go-yamux/v5"
)

// Stream is one call's own connection.
type Stream = yamux.Stream

// Side says which end of a connection a Link is.
type Side bool

// The two ends of a connection.
const (
	Caller Side = true
	Callee Side = false
)

const (
	// MaxStreams bounds the calls and connections that a guest may have open.
	MaxStreams = 4096
	// maxHostStreams lets commands, which take two each, meet the process limit first. That one is explained.
	maxHostStreams = 4 * MaxStreams
	// never stands in for timers that yamux cannot turn off: a laptop may sleep for any time.
	never = 100 * 365 * 24 * time.Hour
)

// Link is a connection on which either side can make calls.
type Link struct {
	session  *yamux.Session
	maxFrame int
}

// NewLink takes over conn. It accepts frames of up to maxFrame bytes.
func NewLink(conn net.Conn, side Side, maxFrame int) *Link {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.MeasureRTTInterval = never
	config.ConnectionWriteTimeout = never
	config.MaxIncomingStreams = MaxStreams
	if maxFrame > MaxGuestFrame {
		config.MaxIncomingStreams = maxHostStreams
	}
	config.MaxStreamWindowSize = 2 << 20
	config.MaxMessageSize = 128 << 10
	config.LogOutput = io.Discard
	start := yamux.Server
	if side == Caller {
		start = yamux.Client
	}
	session, err := start(conn, config, new(windowBudget).share)
	if err != nil {
		panic(err) // only an invalid config fails, and this one is fixed
	}
	return &Link{session: session, maxFrame: maxFrame}
}

// Close ends the connection and every call on it.
func (l *Link) Close() error { return l.session.Close() }

// Done is closed when the connection has ended.
func (l *Link) Done() <-chan struct{} { return l.session.CloseChan() }

// Open starts a call whose stream the caller goes on using.
func (l *Link) Open(ctx context.Context, op Kind, request any) (*Stream, error) {
	stream, err := l.session.OpenStream(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if err := Send(stream, op, request); err != nil {
		Abort(stream)
		return nil, err
	}
	return stream, nil
}

// Start is Open followed by reading one reply, which may be nil to discard it.
func (l *Link) Start(ctx context.Context, op Kind, request, reply any) (*Stream, error) {
	stream, err := l.Open(ctx, op, request)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { Abort(stream) })()
	if err := l.Receive(stream, reply); err != nil {
		Abort(stream)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	return stream, nil
}

// Receive reads one reply.
func (l *Link) Receive(stream *Stream, reply any) error {
	if reply == nil {
		reply = new(any)
	}
	var frame Frame
	if err := frame.Read(stream, l.maxFrame); err != nil {
		return err
	}
	return frame.Decode(reply)
}

// Upload sends a request and then body, and waits for the reply. If body fails, the other side sees a failure too.
func (l *Link) Upload(ctx context.Context, op Kind, request any, body io.Reader, reply any) error {
	stream, err := l.Open(ctx, op, request)
	if err != nil {
		return err
	}
	defer Abort(stream)
	defer context.AfterFunc(ctx, func() { Abort(stream) })()
	buffer := buffers.Get().(*[largeBuffer]byte)
	defer buffers.Put(buffer)
	// A reset means that the other side has replied early, and the reply says why.
	if _, err := io.CopyBuffer(stream, struct{ io.Reader }{body}, buffer[:]); err != nil && !errors.Is(err, errStreamReset) {
		return err
	}
	_ = stream.CloseWrite()
	return cmp.Or(l.Receive(stream, reply), ctx.Err())
}

// Call sends a request and reads its reply.
func (l *Link) Call(ctx context.Context, op Kind, request, reply any) error {
	stream, err := l.Start(ctx, op, request, reply)
	if err == nil {
		_ = stream.Close()
	}
	return err
}

// Handler serves one call, given its first frame. An error is sent as the reply.
type Handler func(stream *Stream, request *Frame) error

// Handlers holds the operations that one side offers.
type Handlers map[Kind]Handler

// Serve answers calls until the connection ends.
func (l *Link) Serve(handlers Handlers) {
	for {
		stream, err := l.session.AcceptStream()
		if err != nil {
			return
		}
		go l.serve(stream, handlers)
	}
}

func (l *Link) serve(stream *Stream, handlers Handlers) {
	var request Frame
	err := request.Read(stream, l.maxFrame)
	if handle, known := handlers[request.Kind]; err == nil && known {
		err = handle(stream, &request)
	} else if err == nil {
		err = fmt.Errorf("operation %d is unknown to this sandbox, which another version of agentbox started; start a new one with `agentbox run --new`", request.Kind)
	}
	if err != nil {
		_ = Send(stream, KindError, asRemote(err))
	}
	release(stream)
}

// Streaming makes a Handler of a function that uses the stream itself.
func Streaming[Request any](handle func(*Stream, Request) error) Handler {
	return func(stream *Stream, frame *Frame) error {
		var request Request
		if err := frame.Decode(&request); err != nil {
			return err
		}
		return handle(stream, request)
	}
}

// Unary makes a Handler of a function with one reply.
func Unary[Request, Reply any](handle func(Request) (Reply, error)) Handler {
	return Streaming(func(stream *Stream, request Request) error {
		reply, err := handle(request)
		if err != nil {
			return err
		}
		return Send(stream, KindReply, reply)
	})
}

// Relay is a Handler that passes a whole call on to l.
func (l *Link) Relay(stream *Stream, request *Frame) error {
	onward, err := l.Open(context.Background(), request.Kind, jsonText(request.Payload))
	if err != nil {
		return err
	}
	Splice(stream, onward)
	return nil
}

type jsonText []byte

func (t jsonText) MarshalJSON() ([]byte, error) { return t, nil }

// Forward joins a connection to a port on the loopback of the guest at l.
func (l *Link) Forward(ctx context.Context, conn net.Conn, port uint16) {
	stream, err := l.Start(ctx, OpConnect, port, nil)
	if err != nil {
		Abort(conn)
		return
	}
	Splice(conn, stream)
}
