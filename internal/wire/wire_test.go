package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzWordsKeepEveryByte(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		words := Words{}
		for _, raw := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "words") {
			words = append(words, string(raw))
		}
		data, err := json.Marshal(words)
		require.NoError(t, err)
		var back Words
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, words, back)
	})
}

func TestFrameOverTheLimitIsRefusedUnread(t *testing.T) {
	var frame Frame
	err := frame.Read(bytes.NewReader([]byte{byte(KindStdout), 0xff, 0xff, 0xff, 0xff}), MaxGuestFrame)
	require.ErrorContains(t, err, "over the limit")
	assert.Zero(t, cap(frame.Payload))
}

func linked(t *testing.T, handlers Handlers) *Link {
	near, far := net.Pipe()
	caller, callee := NewLink(near, Caller, MaxFrame), NewLink(far, Callee, MaxGuestFrame)
	go callee.Serve(handlers)
	t.Cleanup(func() { _ = errors.Join(caller.Close(), callee.Close()) })
	return caller
}

func TestCallsCrossARelay(t *testing.T) {
	guest := linked(t, Handlers{
		OpHostPort: Unary(func(port uint16) (uint16, error) { return port + 1, nil }),
		OpExec:     Unary(func(Exec) (any, error) { return nil, &RemoteError{Message: "no such program", Status: 127} }),
	})
	cli := linked(t, Handlers{OpHostPort: guest.Relay, OpExec: guest.Relay})

	var port uint16
	require.NoError(t, cli.Call(t.Context(), OpHostPort, 80, &port))
	assert.EqualValues(t, 81, port)

	var remote *RemoteError
	require.ErrorAs(t, cli.Call(t.Context(), OpExec, Exec{}, nil), &remote)
	assert.Equal(t, RemoteError{Message: "no such program", Status: 127}, *remote)
	assert.ErrorContains(t, cli.Call(t.Context(), OpBoot, nil, nil), "unknown")
}

// spliced returns a stream that is spliced to a TCP connection, and that connection's far end.
func spliced(t *testing.T) (*Stream, *net.TCPConn, <-chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	done := make(chan struct{})
	link := linked(t, Handlers{OpDial: Streaming(func(stream *Stream, _ Dial) error {
		defer close(done)
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err == nil {
			Splice(stream, conn)
		}
		return err
	})})
	stream, err := link.Open(t.Context(), OpDial, Dial{})
	require.NoError(t, err)
	server, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	require.NoError(t, server.SetDeadline(time.Now().Add(time.Minute)))
	return stream, server.(*net.TCPConn), done
}

func TestSplicePassesAHalfCloseOn(t *testing.T) {
	stream, server, done := spliced(t)
	_, err := io.WriteString(stream, "question")
	require.NoError(t, errors.Join(err, stream.CloseWrite()))
	question, err := io.ReadAll(server)
	require.NoError(t, err)
	assert.Equal(t, "question", string(question))

	answer := bytes.Repeat([]byte("answer"), 1<<20)
	go func() {
		_, _ = server.Write(answer)
		_ = server.Close()
	}()
	got, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Len(t, got, len(answer))
	<-done
}

func TestSpliceStopsAnAbandonedDownload(t *testing.T) {
	stream, server, done := spliced(t)
	Abort(stream)
	var err error
	for block := make([]byte, 1<<16); err == nil; {
		_, err = server.Write(block)
	}
	var timeout net.Error
	require.ErrorAs(t, err, &timeout)
	assert.False(t, timeout.Timeout())
	<-done
}

func TestSpliceShowsACutConnectionAsAFailure(t *testing.T) {
	stream, server, _ := spliced(t)
	_, err := server.Write([]byte("x"))
	require.NoError(t, err)
	_, err = stream.Read(make([]byte, 1))
	require.NoError(t, err)
	Abort(server)
	_, err = io.ReadAll(stream)
	assert.Error(t, err)
}

// FuzzGuestBytes sends a supervisor's end of the channel whatever a guest likes. It must end, and not crash.
func FuzzGuestBytes(f *testing.F) {
	var call bytes.Buffer
	require.NoError(f, Send(&call, OpDial, Dial{Host: "example.test", Port: 443}))
	const dataFrameWithSYN = "\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00"
	f.Add(append(append([]byte(dataFrameWithSYN), byte(call.Len())), call.Bytes()...))
	f.Add([]byte(dataFrameWithSYN + "\x05\x41\xff\xff\xff\xff"))
	f.Add([]byte("not a frame at all"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		near, far := net.Pipe()
		link := NewLink(near, Caller, MaxGuestFrame)
		go func() { _, _ = io.Copy(io.Discard, far) }()
		go func() {
			_, _ = far.Write(sent)
			_ = far.Close()
		}()
		served := make(chan struct{})
		go func() {
			defer close(served)
			link.Serve(Handlers{
				OpDial:   Unary(func(dial Dial) (Dial, error) { return dial, nil }),
				OpLaunch: Unary(func(LaunchRequest) (Launch, error) { return Launch{}, nil }),
			})
		}()
		select {
		case <-served:
		case <-time.After(time.Minute):
			t.Fatal("the link outlived its connection")
		}
	})
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte("\x06\x00\x00\x00\x0c{\"Status\":3}"))
	f.Add([]byte("\x02\x00\x00\x00\x0f{\"Message\":\"x\"}"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		var frame Frame
		if frame.Read(bytes.NewReader(sent), MaxGuestFrame) == nil {
			assert.Equal(t, sent[HeaderSize:HeaderSize+len(frame.Payload)], append([]byte{}, frame.Payload...))
			_, _ = frame.Decode(&Exit{}), frame.Decode(&LaunchRequest{})
		}
		assert.LessOrEqual(t, cap(frame.Payload), MaxGuestFrame)
	})
}
