//go:build linux

package guest

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// children is the one reaper of the container, so it leaves no zombies.
type children struct {
	mutex   sync.Mutex
	started map[int]*child
	// none is closed, and replaced, each time that no child is left.
	none chan struct{}
	// frozen are the processes that freeze stopped, parents first.
	frozen []int
}

// child is a process that the guest started itself.
type child struct {
	pid     int
	stopped chan struct{}
	exited  chan struct{}
	status  int
	// mark is set for a command with a timeout.
	mark mark
}

func watchChildren() *children {
	c := &children{started: map[int]*child{}, none: make(chan struct{})}
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGCHLD)
	go func() {
		for range changed {
			c.reap()
		}
	}()
	return c
}

// start runs forkExec so that the reaper cannot see the process end before it knows it.
func (c *children) start(m mark, forkExec func() (int, error)) (*child, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	defer m.wear()()
	pid, err := forkExec()
	if err != nil {
		return nil, err
	}
	c.started[pid] = &child{pid: pid, mark: m, stopped: make(chan struct{}, 1), exited: make(chan struct{})}
	return c.started[pid], nil
}

func (c *children) reap() {
	for c.reapOne() {
	}
}

func (c *children) reapOne() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var status syscall.WaitStatus
	pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
	if errors.Is(err, syscall.ECHILD) {
		close(c.none)
		c.none = make(chan struct{})
	}
	switch process := c.started[pid]; {
	case process == nil, status.Stopped() && slices.Contains(c.frozen, pid):
	case status.Stopped():
		select {
		case process.stopped <- struct{}{}:
		default:
		}
	default:
		process.status = exitStatus(status)
		close(process.exited)
		delete(c.started, pid)
	}
	return pid > 0
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// endAll asks every process to end, kills those that do not, and returns when they are gone.
func (c *children) endAll() {
	if os.Getpid() != 1 {
		return // with `pid: host`, "every process" would be the host's; the engine ends ours
	}
	for _, signals := range [][]syscall.Signal{{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT}, {syscall.SIGKILL}} {
		c.mutex.Lock()
		none := c.none
		c.mutex.Unlock()
		for _, sig := range signals {
			if err := syscall.Kill(-1, sig); errors.Is(err, syscall.ESRCH) {
				return
			}
		}
		select {
		case <-none:
			return
		case <-time.After(wire.GracePeriod):
		}
	}
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}
