//go:build linux

package guest

import (
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxPipeSize is the most that a process can have written and not had read.
const maxPipeSize = 1 << 20

var frameBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// feed hands a process's output to its caller. The process waits for a slow one, and runs freely once it has gone.
type feed struct {
	// sending keeps frames whole.
	sending sync.Mutex
	stream  *wire.Stream
}

func (f *feed) tell(kind wire.Kind, value any) {
	f.sending.Lock()
	defer f.sending.Unlock()
	_ = wire.Send(f.stream, kind, value)
}

func (f *feed) send(frame []byte, kind wire.Kind) {
	wire.PutHeader(frame, kind)
	f.sending.Lock()
	defer f.sending.Unlock()
	_, _ = f.stream.Write(frame)
}

// copy sends one output until it ends, or until its deadline says that the process has.
func (f *feed) copy(output output) {
	frame := frameBuffers.Get().(*[64 << 10]byte)
	defer frameBuffers.Put(frame)
	for {
		n, err := output.file.Read(frame[wire.HeaderSize:])
		if err != nil {
			break
		}
		f.send(frame[:wire.HeaderSize+n], output.kind)
	}
	for left := maxPipeSize; left > 0; {
		var n int
		control(output.file, func(fd int) { n, _ = syscall.Read(fd, frame[wire.HeaderSize:]) })
		if n <= 0 {
			return
		}
		f.send(frame[:wire.HeaderSize+n], output.kind)
		left -= n
	}
}
