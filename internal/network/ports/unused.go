package ports

import (
	"net"
	"strconv"
	"syscall"
	"time"
)

// ListenUnused takes a port of the loopback that a sandbox chose, unless anything answers there.
// A bind alone does not tell: on macOS it succeeds in front of a program that listens on every address.
func ListenUnused(port uint16) ([]net.Listener, error) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, strconv.Itoa(int(port))), time.Second); err == nil {
			_ = conn.Close()
			return nil, syscall.EADDRINUSE
		}
	}
	return listenOn(Loopback, int(port))
}
