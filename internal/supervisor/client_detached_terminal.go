package supervisor

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentbox-cli/agentbox/internal/client/screen"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// heldTerminal takes the output of a detached session: it keeps what is recent,
// passes it to the viewer if there is one, and otherwise answers in its place.
type heldTerminal struct {
	ctx    context.Context
	guest  sandbox.Guest
	pid    int
	viewer atomic.Pointer[wire.Stream]

	// mutex keeps the output in order. It is held while the viewer is slow.
	mutex     sync.Mutex
	recording screen.Recording
	standIn   screen.StandIn
}

func (t *heldTerminal) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	answers := t.standIn.Answers(data)
	if viewer := t.viewer.Load(); viewer != nil {
		sendOutput(viewer, data)
	} else if len(answers) > 0 {
		ctx, cancel := context.WithTimeout(t.ctx, time.Second)
		defer cancel()
		_ = t.guest.Input(ctx, wire.Input{PID: t.pid, KeepOpen: true}, bytes.NewReader(answers)) // it need not be reading
	}
	return t.recording.Write(data)
}

// show makes stream the viewer. The channel is closed when that has gone, or has been replaced.
func (t *heldTerminal) show(stream *wire.Stream) <-chan struct{} {
	replace := func(next *wire.Stream) {
		if earlier := t.viewer.Swap(next); earlier != nil {
			wire.Abort(earlier)
		}
	}
	replace(nil) // one that has stopped reading holds the mutex
	t.mutex.Lock()
	defer t.mutex.Unlock()
	replace(stream)
	_ = wire.Send(stream, wire.KindReply, wire.Started{PID: t.pid})
	sendOutput(stream, t.recording.Replay())
	left := make(chan struct{})
	go func() {
		defer close(left)
		_, _ = io.CopyN(io.Discard, stream, 1) // a viewer sends nothing, until it goes
	}()
	return left
}

func (t *heldTerminal) hide(stream *wire.Stream) { t.viewer.CompareAndSwap(stream, nil) }

// finish gives up the recent output.
func (t *heldTerminal) finish() []byte {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	defer func() { t.recording = screen.Recording{} }()
	return t.recording.Replay()
}

// sendOutput drops a viewer that fails, since half a frame may have reached it.
func sendOutput(viewer *wire.Stream, data []byte) {
	for chunk := range slices.Chunk(data, wire.MaxGuestFrame) {
		frame := append(make([]byte, wire.HeaderSize, wire.HeaderSize+len(chunk)), chunk...)
		wire.PutHeader(frame, wire.KindStdout)
		if _, err := viewer.Write(frame); err != nil {
			wire.Abort(viewer)
			return
		}
	}
}
