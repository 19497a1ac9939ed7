//go:build linux

package guest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// startNetwork makes every name resolve, and every TCP connection that leaves
// loopback arrive at the guest.
func (g *guest) startNetwork() error {
	hostname, _ := os.Hostname()
	hosts := append([]string{"127.0.0.1 localhost", "::1 localhost", "127.0.0.1 " + hostname}, g.config.Hosts...)
	// The engine mounts these two, so they are written in place.
	if err := errors.Join(
		os.WriteFile("/etc/hosts", []byte(strings.Join(hosts, "\n")+"\n"), 0o644),
		os.WriteFile("/etc/resolv.conf", fmt.Appendf(nil, "nameserver %s\n", ownAddress), 0o644),
	); err != nil {
		return err
	}

	listener, destination, err := catchConnections()
	if err != nil {
		return err
	}
	_ = os.WriteFile(ownPortFile, fmt.Append(nil, portOf(listener)), 0o644) // it only tidies a listing
	queries, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(ownAddress, 53)))
	if err != nil {
		return err
	}
	book := newAddressBook()
	go serveDNS(queries, book)
	go accept(listener, func(conn net.Conn) {
		target, err := destination(conn.(*net.TCPConn))
		if err != nil || target.Addr().IsLoopback() {
			wire.Abort(conn)
			return
		}
		g.passUp(conn, wire.Dial{Host: book.host(target.Addr()), Port: target.Port()})
	})
	return nil
}

// destinationFinder tells where a caught connection was going.
type destinationFinder func(*net.TCPConn) (netip.AddrPort, error)

func catchConnections() (*net.TCPListener, destinationFinder, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	redirectErr := redirectTo(portOf(listener))
	if redirectErr == nil {
		return listener, originalDestination, nil
	}
	_ = listener.Close()
	listener, destination, err := tunnelTo()
	if err != nil {
		return nil, nil, fmt.Errorf("%w; nor is there a TUN device: %w", redirectErr, err)
	}
	return listener, destination, nil
}

func portOf(listener net.Listener) uint16 { return listener.Addr().(*net.TCPAddr).AddrPort().Port() }

func originalDestination(conn *net.TCPConn) (netip.AddrPort, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return netip.AddrPort{}, err
	}
	// The answer is a sockaddr_in, and this is the getter with room for one.
	var answer *unix.IPv6Mreq
	var answerErr error
	err = raw.Control(func(fd uintptr) {
		answer, answerErr = unix.GetsockoptIPv6Mreq(int(fd), unix.SOL_IP, unix.SO_ORIGINAL_DST)
	})
	if err = errors.Join(err, answerErr); err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(answer.Multiaddr[4:8])), binary.BigEndian.Uint16(answer.Multiaddr[2:4])), nil
}

func (g *guest) passUp(conn net.Conn, target wire.Dial) {
	stream, err := g.link.Load().Open(context.Background(), wire.OpDial, target)
	if err != nil {
		wire.Abort(conn)
		return
	}
	wire.Splice(conn, stream)
}

// listenForHost makes a port of the host's loopback appear on the sandbox's.
func (g *guest) listenForHost(port uint16) error {
	if _, listening := g.hostPorts.LoadOrStore(port, struct{}{}); listening {
		return nil
	}
	for _, address := range []string{"127.0.0.1", "::1"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(int(port))))
		if err == nil {
			go accept(listener, func(conn net.Conn) { g.passUp(conn, wire.Dial{Host: "localhost", Port: port}) })
		} else if address != "::1" { // many engines turn IPv6 off
			g.hostPorts.Delete(port)
			return fmt.Errorf("the host's port %d is not reachable from the sandbox: %w", port, err)
		}
	}
	return nil
}

// connect joins a stream to a server in the sandbox.
func connect(stream *wire.Stream, port uint16) error {
	conn, err := net.Dial("tcp", net.JoinHostPort("localhost", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("nothing listens on port %d in the sandbox: %w", port, err)
	}
	return join(stream, conn)
}

// join tells the caller that conn is open, and then carries its bytes.
func join(stream *wire.Stream, conn net.Conn) error {
	if err := wire.Send(stream, wire.KindReply, nil); err != nil {
		wire.Abort(conn)
		return err
	}
	wire.Splice(stream, conn)
	return nil
}

func accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go serve(conn)
	}
}
