package sandbox

import (
	"context"
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Guest makes the calls about processes, files and ports. All that it returns comes from the sandbox, and is untrusted.
type Guest struct {
	link  *wire.Link
	doors Doors
}

// GuestOver uses a link to a guest, or to a supervisor that relays to one.
func GuestOver(link *wire.Link) Guest { return Guest{link: link} }

// WithDoors sends large files past the supervisor and the engine, where that works.
func (g Guest) WithDoors(doors Doors) Guest { return Guest{link: g.link, doors: doors} }

// Done is closed when the connection has ended.
func (g Guest) Done() <-chan struct{} { return g.link.Done() }

// Process is the output of a started process.
type Process interface {
	PID() int
	// Wait copies the output until the process exits, and then hangs up.
	Wait(Output) (wire.Exit, error)
	// HangUp stops following. Unless the process is kept, that ends it and what it started, as closing a terminal would.
	HangUp()
}

type process struct {
	started wire.Started
	stream  *wire.Stream
}

// Start runs a process.
func (g Guest) Start(ctx context.Context, request wire.Exec) (Process, error) {
	return g.process(ctx, wire.OpExec, request)
}

// Follow connects to a process that was started before.
func (g Guest) Follow(ctx context.Context, request wire.Follow) (Process, error) {
	return g.process(ctx, wire.OpFollow, request)
}

func (g Guest) process(ctx context.Context, op wire.Kind, request any) (Process, error) {
	p := &process{}
	var err error
	if p.stream, err = g.link.Start(ctx, op, request, &p.started); err != nil {
		return nil, err
	}
	return p, nil
}

// Processes lists the started processes, oldest first, with the last kept ones that have ended.
func (g Guest) Processes(ctx context.Context) ([]wire.ProcessInfo, error) {
	return collect[wire.ProcessInfo](ctx, g, wire.OpProcesses, nil)
}

// Input copies data to a process's stdin.
func (g Guest) Input(ctx context.Context, request wire.Input, data io.Reader) error {
	return g.link.Upload(ctx, wire.OpInput, request, data, nil)
}

// Signal sends a signal. SIGKILL to a started process also kills what it started.
func (g Guest) Signal(ctx context.Context, pid int, sig syscall.Signal) error {
	return g.link.Call(ctx, wire.OpControl, wire.Control{PID: pid, Signal: unix.SignalName(sig)}, nil)
}

// Resize changes the size of a process's terminal.
func (g Guest) Resize(ctx context.Context, pid int, size wire.Size) error {
	return g.link.Call(ctx, wire.OpControl, wire.Control{PID: pid, Size: &size}, nil)
}

// Connect opens a connection to a port on the sandbox's loopback.
func (g Guest) Connect(ctx context.Context, port uint16) (*wire.Stream, error) {
	return g.link.Start(ctx, wire.OpConnect, port, nil)
}

func (p *process) PID() int { return p.started.PID }
func (p *process) HangUp()  { wire.Abort(p.stream) }

// Output is where a process's events go.
type Output struct {
	Stdout, Stderr io.Writer
	// Stopped, if set, is called when the process is suspended. It stays so until it gets SIGCONT.
	Stopped func()
}

func (p *process) Wait(output Output) (wire.Exit, error) {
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
			if output.Stopped != nil {
				output.Stopped()
			}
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

// maxListing bounds the bytes of one list from a sandbox: about 400,000 files.
const maxListing = 64 << 20

func collect[T any](ctx context.Context, g Guest, op wire.Kind, request any) ([]T, error) {
	stream, err := g.link.Open(ctx, op, request)
	if err != nil {
		return nil, err
	}
	defer wire.Abort(stream)
	defer context.AfterFunc(ctx, func() { wire.Abort(stream) })()
	items := []T{}
	var frame wire.Frame
	for size := 0; size < maxListing; size += max(len(frame.Payload), 128) {
		var item T
		if err = frame.Read(stream, wire.MaxGuestFrame); err == io.EOF { //nolint:errorlint // a lost connection wraps EOF
			return items, nil
		} else if err == nil {
			err = frame.Decode(&item)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return nil, errors.New("the list is longer than the limit of 64 MiB; ask for a smaller folder or depth")
}
