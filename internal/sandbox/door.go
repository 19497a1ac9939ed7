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

	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// doorPatience bounds the search for a guest that says it has come.
const doorPatience = 2 * time.Second

// DoorsWork is false where containers never share this machine's kernel. A door can fail elsewhere too, as under gVisor.
const DoorsWork = runtime.GOOS == "linux"

// Doors is a folder for wire.Door, by its path here and in a sandbox. The zero value is none.
type Doors struct{ Here, Inside string }

// ProjectDoors is the folder of one project's sandboxes, so that no other can crowd a door.
func ProjectDoors(st state.Dir, projectID string) Doors {
	return Doors{Here: st.Project(projectID).Doors(), Inside: wire.ProjectDoors}
}

// RemoveAbandoned removes the doors of processes that were killed while they waited.
func (d Doors) RemoveAbandoned() {
	entries, _ := os.ReadDir(d.Here) // no folder, no doors
	for _, entry := range entries {
		if door := filepath.Join(d.Here, entry.Name()); Socket(door).Abandoned() {
			_ = os.Remove(door)
		}
	}
}

func (d Doors) exist() bool {
	_, err := os.Stat(d.Here)
	return DoorsWork && err == nil
}

// Shortcut returns a link that leads past the engine, or else first and the reason. first must stay open as long as that link.
func (d Doors) Shortcut(ctx context.Context, first *wire.Link) (*wire.Link, error) {
	conn, stream, err := d.invite(ctx, first, wire.OpShortcut, func(door wire.Door) any { return door })
	if err != nil {
		return first, err
	}
	_ = stream.Close()
	return wire.NewLink(conn, wire.Caller, wire.MaxGuestFrame), nil
}

// AwaitLastWords lets the stderr of a guest that died arrive. The engine, which carries it, is slower than a shortcut's end.
func AwaitLastWords(first *wire.Link) {
	select {
	case <-first.Done():
	case <-time.After(time.Second):
	}
}

// invite makes a call that brings the guest to a door. After an error, the guest has done nothing else.
func (d Doors) invite(ctx context.Context, link *wire.Link, op wire.Kind, request func(wire.Door) any) (*net.UnixConn, *wire.Stream, error) {
	if !d.exist() {
		return nil, nil, errors.ErrUnsupported
	}
	socket := filepath.Join(d.Here, rand.Text()[:8])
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
