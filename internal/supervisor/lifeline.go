package supervisor

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// lifeline is a pipe to the guest that does not pass through the engine. When Docker's daemon
// crashes, its containers run on and their stdin stays open, so nothing else could end this one.
// It has a name only until the guest has opened it, and works only where both share a kernel.
type lifeline struct{ pipe *os.File }

func lifelinePath(binFolder string, socket sandbox.Socket) string {
	return filepath.Join(binFolder, ".lifeline-"+filepath.Base(string(socket)))
}

func holdLifeline(s *supervisor) (concern, error) {
	if runtime.GOOS != "linux" {
		return concern{}, nil
	}
	path := lifelinePath(s.State.Bin(), s.Socket)
	reader, err := s.lifeline.open(path)
	if err != nil {
		log.Printf("the sandbox would outlive a crash of the engine: %v", err)
		_ = os.Remove(path)
		return concern{}, nil
	}
	s.spec.Boot.Lifeline = lifelinePath(wire.BinPath, s.Socket)
	handOver := func() { _, _ = os.Remove(path), reader.Close() }
	return concern{
		ready: func() error { handOver(); return nil },
		end:   func() { handOver(); _ = s.lifeline.pipe.Close() },
	}, nil
}

// open also returns a reading end, without which there can be no writing one.
func (l *lifeline) open(path string) (reader *os.File, err error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	if reader, err = os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0); err != nil {
		return nil, err
	}
	if l.pipe, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		err = l.pipe.Chmod(0o444) // other sandboxes see the folder too, and must not hold it open
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}

// pull has the guest end every process, and waits until it has gone.
func (l *lifeline) pull() {
	if l.pipe == nil {
		return
	}
	for deadline := time.Now().Add(guestPatience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := l.pipe.Write([]byte{0}); err != nil {
			return
		}
	}
}
