package session

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/muesli/cancelreader"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/agentbox-cli/agentbox/internal/client/screen"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// terminal is the caller's terminal, which may be behind any, all or none of the standard files.
type terminal struct {
	streams        ui.Streams
	stdout, stderr bool
	// typed means that keys go to the process one by one. It needs stdout too:
	// in `agentbox run -- ls | less`, the terminal's modes belong to less.
	typed bool
	// background means that reading the terminal would stop this process.
	background bool
	saved      *term.State
	// keeper is set from take to release, if there is a terminal.
	keeper *screen.Keeper
}

func newTerminal(streams ui.Streams) *terminal {
	t := &terminal{streams: streams, stdout: ui.IsTerminal(streams.Out), stderr: ui.IsTerminal(streams.Err)}
	if ui.IsTerminal(streams.In) {
		foreground, err := unix.IoctlGetInt(int(streams.In.Fd()), unix.TIOCGPGRP)
		t.background = err == nil && foreground != syscall.Getpgrp()
		t.typed = t.stdout && !t.background
	}
	return t
}

func (t *terminal) present() bool { return t.stdout || t.stderr }

func (t *terminal) describe() *wire.Terminal {
	if !t.present() {
		return nil
	}
	return &wire.Terminal{Size: t.size(), Stdin: t.typed, Stdout: t.stdout, Stderr: t.stderr}
}

func (t *terminal) size() wire.Size {
	for _, file := range []*os.File{t.streams.Out, t.streams.Err} {
		if size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ); err == nil {
			return wire.Size{Rows: size.Row, Cols: size.Col, Width: size.Xpixel, Height: size.Ypixel}
		}
	}
	return wire.Size{}
}

// take prepares the terminal for a session. Call release whatever it returns.
func (t *terminal) take() error {
	if t.stdout {
		t.keeper = screen.Keep(t.streams.Out, t.typed)
	} else if t.stderr {
		t.keeper = screen.Keep(t.streams.Err, false)
	}
	return t.makeRaw()
}

func (t *terminal) release() {
	if t.restore(); t.keeper != nil {
		t.keeper.Release()
	}
}

// output returns a writer to one of the standard files.
func (t *terminal) output(file *os.File) io.Writer {
	if !ui.IsTerminal(file) {
		return file
	}
	return t.keeper.Follow(file)
}

func (t *terminal) makeRaw() (err error) {
	if !t.typed {
		return nil
	}
	if t.saved, err = term.MakeRaw(int(t.streams.In.Fd())); err != nil {
		return fmt.Errorf("cannot take over the terminal: %w", err)
	}
	return nil
}

func (t *terminal) restore() {
	if t.saved != nil {
		_ = term.Restore(int(t.streams.In.Fd()), t.saved) // fails only if the terminal is gone
	}
}

// input is the caller's stdin. After stop, no key is taken from whoever reads the terminal next.
func (t *terminal) input() (reader io.Reader, stop func()) {
	if t.background {
		return strings.NewReader(""), func() {}
	}
	if ui.IsTerminal(t.streams.In) {
		if keys, err := cancelreader.NewReader(t.streams.In); err == nil {
			return keys, func() { keys.Cancel() }
		}
	}
	return t.streams.In, func() {}
}
