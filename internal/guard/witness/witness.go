// Package witness knows which files a sandbox wrote last. The host's file events do not say who caused
// them. Fanotify can watch the sandbox's own mount, but only a privileged helper container can set that up.
package witness

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// generation is how many files are remembered at least. A question follows its write within moments.
const generation = 4096

// Version tells one content of a file from the next, and survives a move. An inode number alone is reused too soon.
type Version struct {
	Inode          uint64
	Size, Modified int64
}

// VersionOf describes a file that has been looked at.
func VersionOf(info os.FileInfo) Version {
	return Version{info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano()}
}

// Witness follows the writes to one mount.
type Witness struct {
	events *os.File

	mutex         sync.Mutex
	recent, older map[uint64]Version
}

// Open starts a witness. helper runs wire.WitnessMode with the socket that it is given.
func Open(ctx context.Context, helper func(ctx context.Context, socket string) error) (*Witness, error) {
	dir, err := os.MkdirTemp("", "agentbox-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if err := os.Chmod(socket, 0o666); err != nil { //nolint:gosec // for the helper; the folder keeps others out
		return nil, err
	}
	if err := helper(ctx, socket); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	events, err := wire.AcceptFile(listener)
	if err != nil {
		return nil, err
	}
	raw, err := events.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, events.Close())
	}
	w := &Witness{events: events, recent: map[uint64]Version{}}
	// Each write is noted at once, before the host can write to the same file.
	go raw.Read(func(fd uintptr) bool { w.drain(fd); return false }) //nolint:errcheck // it ends with Close
	return w, nil
}

// Wrote reports whether the sandbox left a file in this version.
func (w *Witness) Wrote(v Version) bool {
	if raw, err := w.events.SyscallConn(); err == nil {
		_ = raw.Control(w.drain)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.recent[v.Inode] == v || w.older[v.Inode] == v
}

// Close stops following.
func (w *Witness) Close() { _ = w.events.Close() }

func (w *Witness) drain(events uintptr) {
	// A sandbox that writes without end must not keep a question waiting.
	const maxReads = 1000
	for range maxReads {
		w.mutex.Lock()
		more := readEvents(int(events), w.note)
		w.mutex.Unlock()
		if !more {
			return
		}
	}
}

func (w *Witness) note(v Version) {
	if len(w.recent) == generation {
		w.recent, w.older = map[uint64]Version{}, w.recent
	}
	w.recent[v.Inode] = v
}
