//go:build linux

package guest

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// control uses a file's descriptor without making it blocking. It does nothing for a closed file.
func control(file syscall.Conn, use func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// peerPID is the process at the other end of a unix socket. It is 0 for one outside the container's pid namespace.
func peerPID(socket syscall.Conn) (pid int, known bool) {
	control(socket, func(fd int) {
		if peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			pid, known = int(peer.Pid), true
		}
	})
	return pid, known
}
