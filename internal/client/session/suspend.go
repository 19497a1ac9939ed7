package session

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// settle is long enough for a signal to land.
const settle = 100 * time.Millisecond

// suspendJob follows a process that Ctrl-Z stopped: the user gets their shell
// back, and `fg` resumes both. With no shell to return to, it goes straight on.
func (s *session) suspendJob() {
	if !s.terminal.typed {
		return
	}
	s.terminal.restore()
	stopUntilContinued(0, syscall.SIGTSTP)
	_ = s.terminal.makeRaw() // after `bg`, this waits for `fg`
	s.resize()
	s.signal(syscall.SIGCONT)
}

// suspendBoth handles a Ctrl-Z that reached this process, because the terminal is not raw.
func (s *session) suspendBoth() {
	if leader, _ := unix.Getsid(0); leader == syscall.Getpgrp() {
		return // no shell would resume us
	}
	s.signal(syscall.SIGSTOP)
	stopUntilContinued(os.Getpid(), syscall.SIGSTOP)
	s.signal(syscall.SIGCONT)
}

func stopUntilContinued(target int, sig syscall.Signal) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(target, sig)
	select {
	case <-continued:
	case <-time.After(settle): // the kernel discarded it
	}
}
