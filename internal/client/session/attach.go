package session

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/client/screen"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// DetachKey is what leaves an attached session, in words.
const DetachKey = `Ctrl-\`

// ErrDetached means that the user left, and the process goes on.
var ErrDetached = errors.New("detached")

// Unattended gives a process a whole terminal of its own, of the caller's size and kind where those are known.
func Unattended(request wire.Exec, streams ui.Streams) wire.Exec {
	size := newTerminal(streams).size()
	size.Rows, size.Cols = cmp.Or(size.Rows, 24), cmp.Or(size.Cols, 80)
	request.Terminal = &wire.Terminal{Size: size, Stdin: true, Stdout: true, Stderr: true}
	if os.Getenv("TERM") == "" {
		request.Env = append(wire.Words{"TERM=xterm-256color"}, request.Env...)
	}
	return request
}

// Attach connects the caller to a process that goes on without it, until that
// ends or the user leaves. The terminal is as it was when Attach returns.
func Attach(ctx context.Context, box Sandbox, process sandbox.Process, streams ui.Streams) (wire.Exit, error) {
	ctx, leave := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	defer leave()
	defer context.AfterFunc(ctx, process.HangUp)()
	s := &session{ctx: ctx, box: box, terminal: newTerminal(streams), process: process}
	defer s.terminal.release()
	if err := s.terminal.take(); err != nil {
		return wire.Exit{}, err
	}
	input, stopInput := s.terminal.input()
	defer stopInput()
	go func() {
		if s.terminal.typed {
			input = s.withImages(&untilDetachKey{keys: input})
		}
		if err := box.Input(ctx, wire.Input{PID: process.PID(), KeepOpen: true}, endOnError{input}); err == nil && s.terminal.typed {
			leave()
		}
	}()
	if s.terminal.stdout {
		go s.followSize()
		defer s.terminal.keeper.Tidy()
	}

	output := s.terminal.output(streams.Out)
	exit, err := process.Wait(sandbox.Output{Stdout: output, Stderr: output})
	if err != nil && (ctx.Err() != nil || errors.Is(err, syscall.EIO) || isBrokenOutput(err)) {
		err = ErrDetached
	}
	return exit, err
}

// Borrow returns a writer to file, and a function that undoes what the output did to a terminal's settings.
func Borrow(file *os.File) (output io.Writer, tidy func()) {
	if !ui.IsTerminal(file) {
		return file, func() {}
	}
	keeper := screen.Keep(file, false)
	return keeper.Follow(file), func() { keeper.Tidy(); keeper.Release() }
}

// followSize starts with a wrong size, since a program redraws only when its size changes.
func (s *session) followSize() {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGWINCH)
	defer signal.Stop(changed)
	size := s.terminal.size()
	if size.Cols < 2 {
		return
	}
	size.Cols--
	_ = s.box.Resize(s.ctx, s.process.PID(), size)
	time.Sleep(settle)
	for s.ctx.Err() == nil {
		s.resize()
		select {
		case <-changed:
		case <-s.ctx.Done():
		}
	}
}

// untilDetachKey ends at that key.
type untilDetachKey struct {
	keys    io.Reader
	pressed bool
}

// detachCodes are the key as it is usually sent, as xterm sends it on request,
// and in kitty's keyboard protocol, with and without Caps Lock and Num Lock.
var detachCodes = []string{
	"\x1c", "\x1b[27;5;92~", "\x1b[92;5u", "\x1b[92;69u", "\x1b[92;133u", "\x1b[92;197u",
	"\x1b[92;5:1u", "\x1b[92;69:1u", "\x1b[92;133:1u", "\x1b[92;197:1u",
}

func (u *untilDetachKey) Read(data []byte) (int, error) {
	if u.pressed {
		return 0, io.EOF
	}
	n, err := u.keys.Read(data)
	for _, code := range detachCodes {
		if at := bytes.Index(data[:n], []byte(code)); at >= 0 {
			n, u.pressed = at, true
		}
	}
	return n, err
}
