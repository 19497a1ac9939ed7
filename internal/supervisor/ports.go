package supervisor

import (
	"cmp"
	"fmt"
	"net"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// publishedPorts forwards the service's `ports` through the channel, from the host's loopback unless one names an address.
func publishedPorts(s *supervisor) (concern, error) {
	var listeners []net.Listener
	open := func() error {
		for _, port := range s.spec.Ports {
			if port.Protocol != "tcp" {
				s.notify("port %d/%s is not forwarded: only TCP is", port.Target, port.Protocol)
				continue
			}
			address := net.JoinHostPort(cmp.Or(port.HostIP, "127.0.0.1"), cmp.Or(port.Published, fmt.Sprint(port.Target)))
			listener, err := net.Listen("tcp", address)
			if err != nil {
				s.notify("port %d of the sandbox is not forwarded: %v; stop what uses that port, or choose another in .agentbox/local.yml", port.Target, err)
				continue
			}
			listeners = append(listeners, listener)
			go s.forward(listener, uint16(port.Target))
		}
		return nil
	}
	closeAll := func() {
		for _, listener := range listeners {
			_ = listener.Close()
		}
	}
	// The next sandbox may want the ports as soon as `run` returns.
	detach := func(v *visit) error {
		if v.last {
			closeAll()
		}
		return nil
	}
	return concern{ready: open, detach: detach, end: closeAll}, nil
}

func (s *supervisor) forward(listener net.Listener, port uint16) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			stream, err := s.guest.Start(s.ctx, wire.OpConnect, port, nil)
			if err != nil {
				wire.Abort(conn)
				return
			}
			wire.Splice(conn, stream)
		}()
	}
}
