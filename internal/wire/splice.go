package wire

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/libp2p/go-yamux/v5"
)

// errStreamReset also marks the streams of a lost connection, whose errors wrap io.EOF.
var errStreamReset error = yamux.ErrStreamReset

// Abort ends a connection so that its peer sees a failure, not a clean end.
func Abort(conn io.Closer) {
	switch conn := conn.(type) {
	case interface{ Reset() error }:
		_ = conn.Reset()
	case *net.TCPConn:
		_ = conn.SetLinger(0)
	}
	_ = conn.Close()
}

// Splice copies both ways until both directions have ended, closes a and b, and
// returns the bytes that went from a to b and from b to a. A clean end is passed
// on as a half-close, and a failure as an abort.
func Splice(a, b io.ReadWriteCloser) (fromA, fromB int64) {
	var ended atomic.Int32
	// finish runs once per direction. After a failed write its source is still
	// sending, and is cut off as soon as the other direction has delivered its data.
	finish := func() {
		if ended.Add(1) == 2 {
			release(a)
			release(b)
		}
	}
	var other sync.WaitGroup
	other.Go(func() { fromB = pump(a, b, finish) })
	fromA = pump(b, a, finish)
	other.Wait()
	return fromA, fromB
}

func pump(dst, src io.ReadWriteCloser, finish func()) (copied int64) {
	buffer := NewBuffer()
	defer buffer.Release()
	finish = sync.OnceFunc(finish)
	defer finish()
	for delivering := true; ; {
		n, err := src.Read(buffer.Bytes)
		if n > 0 && delivering {
			written, writeErr := dst.Write(buffer.Bytes[:n])
			copied += int64(written)
			if delivering = writeErr == nil; !delivering {
				finish()
			}
		}
		if err == nil {
			buffer.Used(n)
			continue
		}
		if errors.Is(err, io.EOF) && !errors.Is(err, errStreamReset) {
			closeWrite(dst)
		} else if delivering {
			Abort(dst)
			Abort(src)
		}
		return copied
	}
}

func closeWrite(conn io.Closer) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		_ = conn.Close()
	}
}

// release closes conn without dropping what it has yet to deliver.
func release(conn io.Closer) {
	if stream, ok := conn.(interface{ Reset() error }); ok {
		closeWrite(conn)
		_ = stream.Reset()
	}
	_ = conn.Close()
}
