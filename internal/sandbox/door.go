package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// doorPatience bounds the search for a guest that says it has come.
const doorPatience = 2 * time.Second

// DoorsWork is false where containers never share this machine's kernel. A door can fail elsewhere too, as under gVisor.
const DoorsWork = runtime.GOOS == "linux"

// Doors is a folder for wire.Door, by its path here and in a sandbox. The zero value is none.
type Doors struct{ Here, Inside string }

// Path is where the door of that name is, until the guest has come.
func (d Doors) Path(name string) string { return filepath.Join(d.Here, ".door-"+name) }

func (d Doors) exist() bool {
	_, err := os.Stat(d.Here)
	return DoorsWork && err == nil
}

// Shortcut returns a link that leads past the engine, or else first. first must stay open as long as that one.
func (d Doors) Shortcut(ctx context.Context, first *wire.Link, name string) *wire.Link {
	conn, stream, err := d.invite(ctx, first, name, wire.OpShortcut, func(door wire.Door) any { return door })
	if err != nil {
		return first
	}
	_ = stream.Close()
	return wire.NewLink(conn, wire.Caller, wire.MaxGuestFrame)
}

// invite makes a call that brings the guest to a door. After an error, the guest has done nothing else.
func (d Doors) invite(ctx context.Context, link *wire.Link, name string, op wire.Kind, request func(wire.Door) any) (*net.UnixConn, *wire.Stream, error) {
	if !d.exist() {
		return nil, nil, errors.ErrUnsupported
	}
	socket := d.Path(name)
	listener, err := Socket(socket).listen()
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	defer os.Remove(socket)
	if err := os.Chmod(socket, 0o666); err != nil { //nolint:gosec // the guest's root may be nobody here; the key is the lock
		return nil, nil, err
	}
	door := wire.Door{Path: path.Join(d.Inside, filepath.Base(socket)), Key: rand.Text()}
	stream, err := link.Start(ctx, op, request(door), nil)
	if err != nil {
		return nil, nil, err
	}
	conn, err := admit(listener, door.Key)
	if err != nil {
		wire.Abort(stream)
		return nil, nil, err
	}
	return conn, stream, nil
}

// admit welcomes the waiting connection that has sent the key.
func admit(listener *net.UnixListener, key string) (*net.UnixConn, error) {
	_ = listener.SetDeadline(time.Now().Add(doorPatience))
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if hasSent(conn, key) {
			if _, err := conn.Write([]byte{0}); err == nil {
				return conn, nil
			}
		}
		_ = conn.Close()
	}
}

// hasSent does not wait, so a silent stranger delays nobody. The guest sends its key before it replies.
func hasSent(conn *net.UnixConn, key string) bool {
	sent := make([]byte, len(key))
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = syscall.Read(int(fd), sent) })
	}
	return subtle.ConstantTimeCompare(sent, []byte(key)) == 1
}
