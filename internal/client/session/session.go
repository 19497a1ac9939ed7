// Package session makes a process in a sandbox behave like a local command:
// it connects the caller's standard files, terminal and signals to it.
package session

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Sandbox is what a session needs of a sandbox.
type Sandbox interface {
	Start(context.Context, wire.Exec) (sandbox.Process, error)
	Input(context.Context, wire.Input, io.Reader) error
	Signal(ctx context.Context, pid int, sig syscall.Signal) error
	Resize(ctx context.Context, pid int, size wire.Size) error
}

type session struct {
	ctx      context.Context
	box      Sandbox
	terminal *terminal
	process  sandbox.Process
	// hungUp is the signal that made the session hang up, or 0.
	hungUp atomic.Int32
	// refusal is why the back end cannot take the input, which must not be lost in silence.
	refusal atomic.Pointer[error]
}

// Run runs a process to its end. The terminal is as it was when Run returns.
func Run(ctx context.Context, box Sandbox, request wire.Exec, streams ui.Streams) (wire.Exit, error) {
	s := &session{ctx: ctx, box: box, terminal: newTerminal(streams)}
	signals := make(chan os.Signal, 16)
	// A signal that the caller ignores, as under nohup, stays ignored.
	for _, sig := range s.relayedSignals() {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	defer s.terminal.release()
	if err := s.terminal.take(); err != nil {
		return wire.Exit{}, err
	}

	request.Terminal = s.terminal.describe()
	var err error
	if s.process, err = box.Start(ctx, request); err != nil {
		return wire.Exit{}, err
	}
	input, stopInput := s.terminal.input()
	defer stopInput()
	go s.feed(s.withImages(input))
	done := make(chan struct{})
	defer close(done)
	go s.relay(signals, done)

	exit, err := s.process.Wait(sandbox.Output{Stdout: s.terminal.output(streams.Out), Stderr: s.terminal.output(streams.Err), Stopped: s.suspendJob})
	// What a command leaves at its own end is meant to stay, as that of `tput civis`.
	if keeper := s.terminal.keeper; (err != nil || exit.Status > 128) && keeper != nil && keeper.Changed() {
		keeper.Tidy()
	}
	switch {
	case s.refusal.Load() != nil:
		return wire.Exit{}, *s.refusal.Load()
	case s.hungUp.Load() != 0:
		return wire.Exit{Status: 128 + int(s.hungUp.Load())}, nil
	case errors.Is(err, syscall.EIO) && request.Terminal != nil:
		return wire.Exit{Status: 128 + int(syscall.SIGHUP)}, nil
	case isBrokenOutput(err):
		return wire.Exit{Status: 128 + int(syscall.SIGPIPE)}, nil
	}
	return exit, err
}

func isBrokenOutput(err error) bool {
	var file *os.PathError
	return errors.As(err, &file) && errors.Is(err, syscall.EPIPE)
}

// feed, signal and resize report no failure: Wait shows a lost connection, and a process need not read its input.
func (s *session) feed(input io.Reader) {
	err := s.box.Input(s.ctx, wire.Input{PID: s.process.PID()}, endOnError{input})
	if errors.Is(err, errors.ErrUnsupported) {
		s.refusal.Store(&err)
		s.hangUp()
	} else if s.terminal.typed && err == nil { // a raw terminal has no end of input, other than being closed
		s.hangUp()
	}
}

// signal hangs up where the back end cannot send it, so that Ctrl-C always works.
func (s *session) signal(sig syscall.Signal) {
	err := s.box.Signal(s.ctx, s.process.PID(), sig)
	if errors.Is(err, errors.ErrUnsupported) && (sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGQUIT || sig == syscall.SIGHUP) {
		s.hangUpOn(sig)
	}
}

func (s *session) resize() { _ = s.box.Resize(s.ctx, s.process.PID(), s.terminal.size()) }

// endOnError treats a stdin that cannot be read, such as nohup's or a closed terminal's, as one that has ended.
type endOnError struct{ io.Reader }

func (e endOnError) Read(data []byte) (int, error) {
	n, err := e.Reader.Read(data)
	if errors.As(err, new(*os.PathError)) {
		err = io.EOF
	}
	return n, err
}

func (s *session) hangUp() { s.hangUpOn(syscall.SIGHUP) }

func (s *session) hangUpOn(sig syscall.Signal) {
	s.hungUp.Store(int32(sig))
	s.process.HangUp()
}

func (s *session) relayedSignals() []os.Signal {
	// SIGPIPE is caught so that a closed output is an error, and the session still ends in order.
	signals := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGWINCH, syscall.SIGPIPE,
	}
	if !s.terminal.typed {
		signals = append(signals, syscall.SIGTSTP)
	}
	return signals
}

func (s *session) relay(signals <-chan os.Signal, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case received := <-signals:
			switch sig := received.(syscall.Signal); {
			case sig == syscall.SIGPIPE:
			case sig == syscall.SIGWINCH:
				s.resize()
			case sig == syscall.SIGHUP && s.terminal.present():
				s.hangUp()
			case sig == syscall.SIGTSTP:
				s.suspendBoth()
			default:
				s.signal(sig)
			}
		}
	}
}
