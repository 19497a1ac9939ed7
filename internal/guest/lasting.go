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

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const bridgeSocket = "/dev/agentbox-channel.sock"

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
	// With no input, as in a pod, whatever goes to stdout would land in a log.
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice == 0 {
		conn, err := newStdioConn()
		if err != nil {
			return err
		}
		g.answer(conn)
	}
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

// cameFromOutside reports whether the engine started the peer: only then is its parent outside the container.
func cameFromOutside(conn *net.UnixConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	var peer *unix.Ucred
	_ = raw.Control(func(fd uintptr) { peer, _ = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if peer == nil {
		return false
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", peer.Pid))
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
	conn, err := net.Dial("unix", bridgeSocket)
	if err != nil {
		return err
	}
	stdio, err := newStdioConn()
	if err != nil {
		return err
	}
	wire.Splice(stdio, conn)
	return nil
}
