package sandbox

import (
	"context"
	"io"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Process is a running process in a sandbox.
type Process struct {
	wire.Started
	link   *wire.Link
	stream *wire.Stream
	mutex  sync.Mutex
}

// Start runs a process.
func (s *Sandbox) Start(ctx context.Context, request wire.Exec) (*Process, error) {
	process := &Process{link: s.link}
	var err error
	if process.stream, err = s.link.Start(ctx, wire.OpExec, request, &process.Started); err != nil {
		return nil, err
	}
	return process, nil
}

// Stdin opens the process's input. Closing it is the end of input.
func (p *Process) Stdin(ctx context.Context) (io.WriteCloser, error) {
	return p.link.Open(ctx, wire.OpStdin, p.Started)
}

// Signal sends a signal. Like Resize, it does nothing once the process has ended.
func (p *Process) Signal(sig syscall.Signal) {
	p.send(wire.KindSignal, wire.Signal(unix.SignalName(sig)))
}

// Resize changes the size of the process's terminal.
func (p *Process) Resize(size wire.Size) { p.send(wire.KindResize, size) }

func (p *Process) send(kind wire.Kind, value any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_ = wire.Send(p.stream, kind, value)
}

// HangUp ends the process and what it started, as closing a terminal would.
func (p *Process) HangUp() { wire.Abort(p.stream) }

// Output is where a process's events go.
type Output struct {
	Stdout, Stderr io.Writer
	// Stopped is called when the process is suspended. It stays so until it gets SIGCONT.
	Stopped func()
}

// Wait copies the process's output until it exits.
func (p *Process) Wait(output Output) (wire.Exit, error) {
	defer p.HangUp()
	var frame wire.Frame
	for {
		err := frame.Read(p.stream, wire.MaxGuestFrame)
		switch {
		case err != nil:
		case frame.Kind == wire.KindStdout:
			_, err = output.Stdout.Write(frame.Payload)
		case frame.Kind == wire.KindStderr:
			_, err = output.Stderr.Write(frame.Payload)
		case frame.Kind == wire.KindStopped:
			output.Stopped()
		default:
			var exit wire.Exit
			err = frame.Decode(&exit)
			return exit, err
		}
		if err != nil {
			return wire.Exit{}, err
		}
	}
}
