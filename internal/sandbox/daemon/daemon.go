// Package daemon starts this program again, detached, as the supervisor of a
// sandbox, and is that process's side of the hand-over.
package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// The files that a supervisor inherits.
const (
	listenerFD = 3 + iota
	creatorFD
	firstLentFD
)

const maxLogSize = 1 << 20

// Command describes a supervisor to start.
type Command struct {
	State state.Dir
	Args  []string
	// Socket exists when Start returns, so other commands queue there until the supervisor accepts.
	Socket sandbox.Socket
	// Log receives its stderr.
	Log string
	// Lent are more files for it.
	Lent []*os.File
}

// Start returns the creator's connection to the new process, which collects no garbage until it turns that on itself.
func (c Command) Start() (net.Conn, error) {
	log, err := openLog(c.Log)
	if err != nil {
		return nil, fmt.Errorf("cannot write the supervisor's log: %w", err)
	}
	defer log.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	listener, err := c.Socket.Listen()
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	if _, err := Detach(c.State, c.Args, []string{"GOGC=off"}, log, append([]*os.File{listener, theirs}, c.Lent...)...); err != nil {
		return nil, fmt.Errorf("cannot start the sandbox's supervisor: %w", err)
	}
	return net.FileConn(ours)
}

// Detach runs this program in a session of its own, with more variables and files. The channel is closed when it exits.
func Detach(st state.Dir, args, env []string, log *os.File, files ...*os.File) (<-chan struct{}, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, args...)
	command.Dir = "/"
	command.Env = append(append(os.Environ(), env...), "AGENTBOX_HOME="+string(st))
	command.Stderr = log
	command.ExtraFiles = files
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // a server would collect zombies
		close(exited)
	}()
	return exited, nil
}

func openLog(path string) (*os.File, error) {
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		mode |= os.O_TRUNC
	}
	return os.OpenFile(path, mode, 0o600)
}

func socketPair() (*os.File, *os.File, error) {
	syscall.ForkLock.RLock() // so that no other child inherits them
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "creator"), nil
}

// Inherit returns the socket's listener and the creator's connection.
func Inherit() (net.Listener, net.Conn, error) {
	listener, err := inherit(listenerFD, net.FileListener)
	if err != nil {
		return nil, nil, err
	}
	creator, err := inherit(creatorFD, net.FileConn)
	return listener, creator, err
}

// Lent returns one of Command.Lent. Call it before starting any child.
func Lent(index int, name string) *os.File {
	syscall.CloseOnExec(firstLentFD + index)
	return os.NewFile(uintptr(firstLentFD+index), name)
}

func inherit[T any](fd uintptr, open func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(fd, "inherited")
	defer file.Close()
	opened, err := open(file)
	if err != nil {
		err = fmt.Errorf("this command is for agentbox itself to start: %w", err)
	}
	return opened, err
}

// Accept passes each connection to serve, until the listener is closed.
func Accept(listener net.Listener, serve func(net.Conn)) {
	for {
		switch conn, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
		default:
			serve(conn)
		}
	}
}
