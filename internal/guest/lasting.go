//go:build linux

package guest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// bridgeSocket is abstract, so that no command can delete it.
const bridgeSocket = "@agentbox-channel"

// serveLasting is the guest of a program's sandbox. It ends at its deadline,
// whether or not a supervisor is there, and takes a new channel from a bridge.
func serveLasting(args []string) error {
	lifetime, err := time.ParseDuration(strings.Join(args, ""))
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", bridgeSocket)
	if err != nil {
		return err
	}
	g := newGuest()
	expired := make(chan struct{})
	g.deadline = time.AfterFunc(lifetime, sync.OnceFunc(func() { close(expired) }))
	go g.answerStdio()
	go accept(listener, func(conn net.Conn) {
		if cameFromOutside(conn.(*net.UnixConn)) {
			g.answer(conn)
		} else {
			_ = conn.Close()
		}
	})
	g.waitUntil(expired)
	return nil
}

// awaitSupervisor reports whether a first byte has come on stdin. What went to stdout before could be lost, or land in a pod's log.
func awaitSupervisor() bool {
	stdin := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}}
	for _, err := unix.Poll(stdin, -1); errors.Is(err, unix.EINTR); {
		_, err = unix.Poll(stdin, -1)
	}
	waiting, _ := unix.IoctlGetInt(0, unix.TIOCINQ)
	return waiting > 0
}

func (g *guest) answerStdio() {
	if !awaitSupervisor() {
		return
	}
	if conn, err := newStdioConn(); err == nil {
		g.answer(conn)
	}
}

// cameFromOutside reports whether the engine started the peer: only then is its parent outside the container.
func cameFromOutside(conn *net.UnixConn) bool {
	pid, known := peerPID(conn)
	if !known {
		return false
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && strings.Contains(string(status), "\nPPid:\t0\n")
}

func (g *guest) setDeadline(left time.Duration) (any, error) {
	switch {
	case g.deadline == nil:
		return nil, errors.New("a project's sandbox has no timeout: it ends with its last session")
	case left == 0:
		g.deadline.Stop()
	default:
		g.deadline.Reset(left)
	}
	return nil, nil
}

// bridge joins its standard files to the lasting guest.
func bridge([]string) error {
	awaitSupervisor()
	conn, err := net.Dial("unix", bridgeSocket)
	if err != nil {
		return err
	}
	stdio, err := newStdioConn()
	if err != nil {
		return err
	}
	// Either side's end is the end of the channel, so there is no half-close to wait for.
	ended := make(chan error, 2)
	go func() { ended <- copyBlocks(conn, stdio) }()
	go func() { ended <- copyBlocks(stdio, conn) }()
	return <-ended
}
