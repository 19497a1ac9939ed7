//go:build linux

package guest

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// exec runs one session. The stream carries its output down and its signals up;
// input has a stream of its own, so a process that does not read still gets signals.
func (g *guest) exec(stream *wire.Stream, request wire.Exec) error {
	user := g.config.User
	if request.Root {
		user = wire.User{Name: "root", Home: "/root"}
	}
	files, err := openStdio(request.Terminal, user)
	if err != nil {
		return err
	}
	defer files.close()
	before := readLimitHits()
	process, err := g.spawn(request, user, files)
	files.closeChildEnds()
	if err != nil {
		return err
	}
	g.inputs.Store(process.pid, files.input)
	defer g.inputs.Delete(process.pid)

	out := &frameWriter{stream: stream}
	out.send(wire.KindReply, wire.Started{PID: process.pid})
	go obey(stream, process, files)
	var copying sync.WaitGroup
	for _, output := range files.outputs {
		copying.Go(func() { out.copy(output) })
	}

	for running := true; running; {
		select {
		case <-process.stopped:
			if files.isJob() {
				out.send(wire.KindStopped, nil)
			}
		case <-process.exited:
			running = false
		}
	}
	// A process left in the background may keep the outputs open for good.
	for _, output := range files.outputs {
		_ = output.file.SetReadDeadline(time.Now())
	}
	copying.Wait()
	after := readLimitHits()
	out.send(wire.KindExit, wire.Exit{
		Status:          process.status,
		HitProcessLimit: after.processes > before.processes,
		HitMemoryLimit:  after.memory > before.memory,
	})
	return nil
}

// obey passes signals and sizes on, and hangs up if the client goes away first.
func obey(stream *wire.Stream, process *child, files *stdio) {
	var frame wire.Frame
	for {
		err := frame.Read(stream, wire.MaxGuestFrame)
		select {
		case <-process.exited:
			return
		default:
		}
		var name wire.Signal
		var size wire.Size
		switch {
		case err != nil:
			hangUp(process.pid)
			return
		case frame.Kind == wire.KindResize && frame.Decode(&size) == nil:
			files.resize(size)
		case frame.Kind == wire.KindSignal && frame.Decode(&name) == nil:
			_ = syscall.Kill(signalTarget(process.pid, string(name)), unix.SignalNum(string(name)))
		}
	}
}

// signalTarget is the process group for the signals that a terminal sends, and else the process.
func signalTarget(pid int, name string) int {
	switch name {
	case "SIGINT", "SIGQUIT", "SIGSTOP", "SIGCONT":
		return -pid
	}
	return pid
}

func (g *guest) feedInput(stream *wire.Stream, process wire.Started) error {
	if found, running := g.inputs.LoadAndDelete(process.PID); running {
		input := found.(io.WriteCloser)
		_, _ = io.Copy(input, stream) // a process need not read all of its input
		_ = input.Close()
	}
	return nil
}

// frameWriter lets several goroutines write whole frames to one stream. It drops
// them once the client is gone, so that the process is never blocked on its way out.
type frameWriter struct {
	mutex  sync.Mutex
	stream *wire.Stream
}

func (w *frameWriter) send(kind wire.Kind, value any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_ = wire.Send(w.stream, kind, value)
}

func (w *frameWriter) copy(output output) {
	frame := make([]byte, 64<<10)
	forward := func(n int) {
		wire.PutHeader(frame[:wire.HeaderSize+n], output.kind)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		_, _ = w.stream.Write(frame[:wire.HeaderSize+n])
	}
	for {
		n, err := output.file.Read(frame[wire.HeaderSize:])
		if err != nil {
			break
		}
		forward(n)
	}
	// Take what was written before the process ended: at most the largest pipe's worth.
	for left := 1 << 20; left > 0; {
		n := readWithoutWaiting(output.file, frame[wire.HeaderSize:])
		if n <= 0 {
			return
		}
		forward(n)
		left -= n
	}
}

func readWithoutWaiting(file *os.File, buffer []byte) (n int) {
	control(file, func(fd int) { n, _ = syscall.Read(fd, buffer) })
	return n
}
