package launch

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

// SuperviseCommand is the hidden command that runs a supervisor. Its arguments
// are the project's root, the socket's path and a BuildMode.
const SuperviseCommand = "supervise"

// The files that a supervisor inherits.
const (
	ListenerFD = 3 + iota
	// CreatorFD is the connection of the command that started it.
	CreatorFD
	// StdinFD and StderrFD are that command's own, lent for questions and progress until the sandbox is ready.
	StdinFD
	StderrFD
)

// BuildMode says when a supervisor builds the image.
type BuildMode string

// The build modes.
const (
	BuildIfMissing BuildMode = "if-missing"
	BuildAlways    BuildMode = "always"
	BuildNoCache   BuildMode = "no-cache"
)

const maxLogSize = 1 << 20

func (l *launcher) buildMode() BuildMode {
	switch {
	case l.BuildNoCache:
		return BuildNoCache
	case l.Build:
		return BuildAlways
	}
	return BuildIfMissing
}

// startSupervisor starts this program again, detached, to make a sandbox and outlive this command.
func (l *launcher) startSupervisor() (*sandbox.Sandbox, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := l.openLog()
	if err != nil {
		return nil, fmt.Errorf("cannot write the project's state: %w", err)
	}
	defer log.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	socket := sandbox.NewSocket(l.state, l.project.ID)
	listener, err := socket.Listen()
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	command := exec.Command(self, SuperviseCommand, l.project.Root, string(socket), string(l.buildMode()))
	command.Dir = "/"
	// It collects no garbage while it starts, and turns that back on itself.
	command.Env = append(os.Environ(), "GOGC=off", "AGENTBOX_HOME="+string(l.state))
	command.Stderr = log
	command.ExtraFiles = []*os.File{listener, theirs, l.streams.In, l.streams.Err}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the sandbox's supervisor: %w", err)
	}
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	return sandbox.Over(conn), nil
}

func (l *launcher) openLog() (*os.File, error) {
	dir := l.state.Project(l.project.ID)
	if err := os.MkdirAll(dir.Home(), 0o700); err != nil {
		return nil, err
	}
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(dir.SupervisorLog()); err == nil && info.Size() > maxLogSize {
		mode |= os.O_TRUNC
	}
	return os.OpenFile(dir.SupervisorLog(), mode, 0o600)
}

func socketPair() (*os.File, *os.File, error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "creator"), nil
}
