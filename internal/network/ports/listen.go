package ports

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// anyPortTries allows for a port that the kernel found free for IPv4, and that is taken for IPv6.
const anyPortTries = 5

// listen takes the first free port of a request's choices.
func listen(request Request) (port wire.Port, listeners []net.Listener, err error) {
	port = request.Port
	tries, step := int(request.Choices.Last-request.Choices.First)+1, 1
	if request.Choices.First == 0 {
		tries, step = anyPortTries, 0
	}
	for try := range tries {
		if listeners, err = listenOn(port.Address, int(request.Choices.First)+try*step); err == nil {
			port.HostPort = listeners[0].Addr().(*net.TCPAddr).AddrPort().Port()
			return port, listeners, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return port, nil, explain(request, err)
}

// listenOn takes both loopback addresses or neither, so that localhost never leads to two programs.
func listenOn(address string, port int) ([]net.Listener, error) {
	network, host := "tcp", address
	switch address {
	case Loopback:
		host = "127.0.0.1"
	case "0.0.0.0":
		network = "tcp4"
	}
	first, err := net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	if address == Loopback {
		second, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: first.Addr().(*net.TCPAddr).Port})
		if err == nil {
			return []net.Listener{first, second}, nil
		}
		if errors.Is(err, syscall.EADDRINUSE) { // any other failure means that IPv6 is off
			return nil, errors.Join(err, first.Close())
		}
	}
	return []net.Listener{first}, nil
}

func explain(request Request, err error) error {
	choices := fmt.Sprintf("port %d", request.Choices.First)
	if request.Choices.Last > request.Choices.First {
		choices = fmt.Sprintf("every port from %d to %d", request.Choices.First, request.Choices.Last)
	}
	another := fmt.Sprintf("take any free port with `agentbox port add 0:%d`", request.Port.Port)
	if request.Service != "" {
		another = fmt.Sprintf("choose another under `ports` of service %s", request.Service)
	}
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%s of this machine is taken by another program or sandbox, so it is not forwarded; stop that, or %s", choices, another)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("only root may listen on %s of this machine, so it is not forwarded; %s", choices, another)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%s is not an address of this machine, so %s is not forwarded; leave the address out", request.Address, choices)
	}
	return fmt.Errorf("%s is not forwarded: %w", choices, err)
}
