//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// stdio is a session's standard files: each a pipe or the session's one terminal, as on the caller's side.
type stdio struct {
	childEnds [3]uintptr
	input     io.WriteCloser
	outputs   []output
	terminal  *wire.Terminal
	master    *os.File

	ours   []*os.File
	theirs []int
}

type output struct {
	file *os.File
	kind wire.Kind
}

func openStdio(terminal *wire.Terminal, user wire.User) (*stdio, error) {
	s := &stdio{terminal: terminal}
	err := s.open()
	for _, fd := range s.theirs {
		// Opening /dev/stdout or /dev/tty checks the owner. gVisor refuses this for a pipe, and all else works there.
		_ = unix.Fchown(fd, user.UID, user.GID)
	}
	if err != nil {
		s.closeChildEnds()
		s.close()
		return nil, fmt.Errorf("cannot open the session's standard files: %w", err)
	}
	return s, nil
}

func (s *stdio) open() error {
	var onTerminal [3]bool
	slave := -1
	if s.terminal != nil {
		var err error
		if slave, err = s.openTerminal(); err != nil {
			return err
		}
		onTerminal = [3]bool{s.terminal.Stdin, s.terminal.Stdout, s.terminal.Stderr}
		s.input = keepOpen{s.master}
		kind := wire.KindStderr
		if s.terminal.Stdout {
			kind = wire.KindStdout
		}
		s.outputs = append(s.outputs, output{s.master, kind})
	}
	for fd, kind := range []wire.Kind{0, wire.KindStdout, wire.KindStderr} {
		if onTerminal[fd] {
			s.childEnds[fd] = uintptr(slave)
			continue
		}
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			return err
		}
		ours, theirs := ends[0], ends[1]
		if fd == 0 {
			ours, theirs = theirs, ours
		}
		_ = unix.SetNonblock(ours, true)
		file := os.NewFile(uintptr(ours), "pipe")
		s.ours, s.theirs, s.childEnds[fd] = append(s.ours, file), append(s.theirs, theirs), uintptr(theirs)
		if fd == 0 {
			s.input = file
		} else {
			s.outputs = append(s.outputs, output{file, kind})
		}
	}
	return nil
}

// openTerminal keeps the master non-blocking, which pty libraries undo, since a blocked read takes a thread.
func (s *stdio) openTerminal() (slave int, err error) {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	s.master = os.NewFile(uintptr(master), "/dev/ptmx")
	s.ours = append(s.ours, s.master)
	number, err := unix.IoctlGetInt(master, unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)); err != nil {
		return 0, err
	}
	if slave, err = unix.Open(fmt.Sprintf("/dev/pts/%d", number), unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0); err != nil {
		return 0, err
	}
	s.theirs = append(s.theirs, slave)
	s.resize(s.terminal.Size)

	modes, err := unix.IoctlGetTermios(slave, unix.TCGETS)
	if err != nil {
		return 0, err
	}
	modes.Iflag |= unix.IUTF8
	if !s.isJob() {
		modes.Oflag &^= unix.OPOST // the caller's terminal is not raw, and translates line ends itself
	}
	return slave, unix.IoctlSetTermios(slave, unix.TCSETS, modes)
}

// isJob reports whether the session is typed at, and so needs job control.
func (s *stdio) isJob() bool { return s.terminal != nil && s.terminal.Stdin }

func (s *stdio) resize(size wire.Size) {
	if s.master == nil {
		return
	}
	control(s.master, func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Cols, Xpixel: size.Width, Ypixel: size.Height})
	})
}

func (s *stdio) closeChildEnds() {
	for _, fd := range s.theirs {
		_ = syscall.Close(fd)
	}
}

func (s *stdio) close() {
	for _, file := range s.ours {
		_ = file.Close()
	}
}

// closeWhenUnused spares a server that a script left running with & the SIGPIPE for its next line of output.
func (s *stdio) closeWhenUnused() {
	_ = s.input.Close()
	var draining sync.WaitGroup
	for _, output := range s.outputs {
		_ = output.file.SetReadDeadline(time.Time{})
		draining.Go(func() { _ = copyBlocks(io.Discard, output.file) })
	}
	draining.Wait()
	s.close()
}

// keepOpen is a terminal's input, whose end must not close its output too.
type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }
