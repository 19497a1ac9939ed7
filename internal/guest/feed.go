//go:build linux

package guest

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// backlogSize is how much recent output a kept process has for its next follower.
	backlogSize = 256 << 10
	// frameCost is about what keeping a frame takes beyond its bytes.
	frameCost = 32
	// maxPipeSize is the most that a process can have written and not had read.
	maxPipeSize = 1 << 20
)

// feed hands a process's output to its followers. The process waits for the
// slowest of them, and runs freely when there is none.
type feed struct {
	// sending keeps frames whole and in order. It is held while a follower is slow.
	sending     sync.Mutex
	keep        bool
	backlog     [][]byte
	backlogCost int

	mutex     sync.Mutex
	followers map[*wire.Stream]chan struct{}
	exit      *wire.Exit
}

func newFeed(keep bool) *feed {
	return &feed{keep: keep, followers: map[*wire.Stream]chan struct{}{}}
}

// join returns a channel that is closed when the follower has had the exit, or has gone away.
func (f *feed) join(stream *wire.Stream, request wire.Follow) <-chan struct{} {
	if request.TakeOver && f.keep {
		for _, other := range f.streams() {
			wire.Abort(other)
		}
	}
	f.sending.Lock()
	defer f.sending.Unlock()
	_ = wire.Send(stream, wire.KindReply, wire.Started{PID: request.PID})
	if request.Replay {
		_, _ = stream.Write(bytes.Join(f.backlog, nil))
	}
	left := make(chan struct{})
	if _, exit := f.state(); exit != nil {
		_ = wire.Send(stream, wire.KindExit, exit)
		close(left)
		return left
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.followers[stream] = left
	go func() {
		_, _ = io.CopyN(io.Discard, stream, 1) // a follower sends nothing, until it goes
		f.leave(stream)
	}()
	return left
}

func (f *feed) leave(stream *wire.Stream) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if left, following := f.followers[stream]; following {
		delete(f.followers, stream)
		close(left)
	}
}

func (f *feed) streams() []*wire.Stream {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Collect(maps.Keys(f.followers))
}

func (f *feed) state() (followers int, exit *wire.Exit) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return len(f.followers), f.exit
}

func (f *feed) stopped() {
	f.sending.Lock()
	defer f.sending.Unlock()
	for _, stream := range f.streams() {
		_ = wire.Send(stream, wire.KindStopped, nil)
	}
}

func (f *feed) finish(exit wire.Exit) {
	f.sending.Lock()
	defer f.sending.Unlock()
	f.mutex.Lock()
	f.exit = &exit
	f.mutex.Unlock()
	for _, stream := range f.streams() {
		_ = wire.Send(stream, wire.KindExit, exit)
		f.leave(stream)
	}
}

func (f *feed) send(frame []byte, kind wire.Kind) {
	wire.PutHeader(frame, kind)
	f.sending.Lock()
	defer f.sending.Unlock()
	for _, stream := range f.streams() {
		_, _ = stream.Write(frame) // one that has gone leaves by itself
	}
	if !f.keep {
		return
	}
	f.backlog, f.backlogCost = append(f.backlog, bytes.Clone(frame)), f.backlogCost+len(frame)+frameCost
	for f.backlogCost > backlogSize {
		f.backlog, f.backlogCost = f.backlog[1:], f.backlogCost-len(f.backlog[0])-frameCost
	}
}

// copy sends one output until it ends, or until its deadline says that the process has.
func (f *feed) copy(output output) {
	frame := wire.NewBuffer()
	defer frame.Release()
	send := func(n int) {
		f.send(frame.Bytes[:wire.HeaderSize+n], output.kind)
		frame.Used(wire.HeaderSize + n)
	}
	for {
		n, err := output.file.Read(frame.Bytes[wire.HeaderSize:])
		if err != nil {
			break
		}
		send(n)
	}
	for left := maxPipeSize; left > 0; {
		var n int
		control(output.file, func(fd int) { n, _ = syscall.Read(fd, frame.Bytes[wire.HeaderSize:]) })
		if n <= 0 {
			return
		}
		send(n)
		left -= n
	}
}
