package harness

import (
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// The size that a Terminal starts with.
const (
	Columns = 150
	Rows    = 45
)

// Terminal is a process on a terminal of its own. Send types (Enter is "\r"),
// Stdout is all that reached the screen, and End closes the window.
type Terminal struct {
	*Process
	master *os.File
	// fresh is the driver's settings before the process started.
	fresh *term.State
}

// Terminal starts agentbox on a terminal.
func (p *Project) Terminal(args ...string) *Terminal {
	p.t.Helper()
	return p.HostTerminal(Binary(p.t), args...)
}

// HostTerminal starts a host program, such as the user's shell, on a terminal.
func (p *Project) HostTerminal(name string, args ...string) *Terminal {
	p.t.Helper()
	cmd := p.Command(name, args...)
	cmd.SysProcAttr.Setctty = true
	blocking, tty, err := pty.Open()
	require.NoError(p.t, err)
	defer blocking.Close()
	defer tty.Close()
	require.NoError(p.t, pty.Setsize(blocking, &pty.Winsize{Cols: Columns, Rows: Rows}))
	require.NoError(p.t, tty.Chown(p.User.UID, -1))
	master := interruptible(p, blocking)
	p.t.Cleanup(func() { _ = master.Close() })
	fresh, err := term.GetState(tty.Fd())
	require.NoError(p.t, err)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	require.NoError(p.t, cmd.Start())

	process := &Process{t: p.t, cmd: cmd, stdin: master, ended: make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(&process.stdout, master)
		close(drained)
	}()
	process.watch(func() {
		select {
		case <-drained:
		case <-time.After(5 * time.Second): // something else still has the terminal open
		}
	})
	return &Terminal{Process: process, master: master, fresh: fresh}
}

// interruptible returns a copy of a file whose Close ends a pending Read, so that closing it hangs the terminal up.
func interruptible(p *Project, file *os.File) *os.File {
	p.t.Helper()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	require.NoError(p.t, err)
	require.NoError(p.t, syscall.SetNonblock(fd, true))
	return os.NewFile(uintptr(fd), file.Name())
}

// Resize changes the window's size.
func (t *Terminal) Resize(columns, rows uint16) {
	t.t.Helper()
	raw, err := t.master.SyscallConn()
	require.NoError(t.t, err)
	require.NoError(t.t, raw.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: rows})
	}))
	require.NoError(t.t, err)
}

var privateMode = regexp.MustCompile(`\x1b\[\?(\d+)([hl])`)

// Unrestored lists how the terminal differs from a fresh one: its driver's
// settings, and private modes such as 1049 (the alternate screen) and 25 (the cursor).
func (t *Terminal) Unrestored() []string {
	t.t.Helper()
	changed := map[string]bool{}
	for _, match := range privateMode.FindAllStringSubmatch(t.Stdout(), -1) {
		onByDefault := match[1] == "7" || match[1] == "25"
		changed["mode "+match[1]] = (match[2] == "h") != onByDefault
	}
	raw, err := t.master.SyscallConn()
	require.NoError(t.t, err)
	var now *term.State
	require.NoError(t.t, raw.Control(func(fd uintptr) { now, err = term.GetState(fd) }))
	require.NoError(t.t, err)
	changed["the driver's settings"] = *now != *t.fresh
	maps.DeleteFunc(changed, func(_ string, differs bool) bool { return !differs })
	return slices.Sorted(maps.Keys(changed))
}
