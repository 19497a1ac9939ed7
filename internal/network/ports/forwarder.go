package ports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Max is how many ports one sandbox forwards at most.
const Max = 1000

// Forwarder holds one sandbox's forwarded ports.
type Forwarder struct {
	// Dial connects to where a port leads.
	Dial func(wire.Port) (io.ReadWriteCloser, error)

	mutex  sync.Mutex
	open   map[wire.Port]*forward
	closed bool
}

// forward is one port's listeners, and the connections that came through them.
type forward struct {
	listeners []net.Listener
	// conns is nil once the port is removed.
	conns map[net.Conn]struct{}
}

// Add forwards all of the requests, or none. One that is forwarded already stays as it is.
func (f *Forwarder) Add(requests ...Request) ([]wire.Port, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.closed {
		return nil, errors.New("the sandbox is ending")
	}
	if f.open == nil {
		f.open = map[wire.Port]*forward{}
	}
	var ports, fresh []wire.Port
	for _, request := range requests {
		port, isNew, err := f.add(request, len(requests))
		if err != nil {
			f.drop(fresh)
			return nil, err
		}
		if ports = append(ports, port); isNew {
			fresh = append(fresh, port)
		}
	}
	return ports, nil
}

func (f *Forwarder) add(request Request, asked int) (_ wire.Port, isNew bool, _ error) {
	for port := range f.open {
		wanted := request.Port
		wanted.HostPort = port.HostPort
		switch {
		case port == wanted && (request.Choices.First == 0 || request.Choices.Contains(port.HostPort)):
			return port, false, nil
		case port.Address == wanted.Address && request.Choices == Range{port.HostPort, port.HostPort}:
			return port, false, fmt.Errorf("port %d of this machine is forwarded already (%s); `agentbox port remove %[1]d` frees it", port.HostPort, port)
		}
	}
	if asked > Max || len(f.open) >= Max {
		return wire.Port{}, false, fmt.Errorf("a sandbox forwards at most %d ports; choose a smaller range", Max)
	}
	port, listeners, err := listen(request)
	if err != nil {
		return port, false, err
	}
	added := &forward{listeners: listeners, conns: map[net.Conn]struct{}{}}
	f.open[port] = added
	for _, listener := range listeners {
		go daemon.Accept(listener, func(conn net.Conn) { go f.serve(conn, port, added) })
	}
	return port, true, nil
}

func (f *Forwarder) serve(conn net.Conn, port wire.Port, owner *forward) {
	inner, err := f.Dial(port)
	if err != nil {
		wire.Abort(conn)
		return
	}
	f.mutex.Lock()
	if owner.conns == nil {
		wire.Abort(conn)
	} else {
		owner.conns[conn] = struct{}{}
	}
	f.mutex.Unlock()

	wire.Splice(conn, inner)

	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(owner.conns, conn)
}

// Remove closes the ports that lie in one of the ranges, and their connections. Each range must hold one.
func (f *Forwarder) Remove(ranges ...Range) ([]wire.Port, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	ports := f.list()
	for _, r := range ranges {
		if !slices.ContainsFunc(ports, func(port wire.Port) bool { return r.Contains(port.HostPort) }) {
			return nil, r.NotForwarded()
		}
	}
	ports = slices.DeleteFunc(ports, func(port wire.Port) bool {
		return !slices.ContainsFunc(ranges, func(r Range) bool { return r.Contains(port.HostPort) })
	})
	f.drop(ports)
	return ports, nil
}

func (f *Forwarder) drop(ports []wire.Port) {
	for _, port := range ports {
		dropped := f.open[port]
		dropped.stopListening()
		for conn := range dropped.conns {
			wire.Abort(conn)
		}
		dropped.conns = nil
		delete(f.open, port)
	}
}

func (f *forward) stopListening() {
	for _, listener := range f.listeners {
		_ = listener.Close()
	}
}

// List returns the ports in order.
func (f *Forwarder) List() []wire.Port {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.list()
}

func (f *Forwarder) list() []wire.Port {
	ports := slices.AppendSeq([]wire.Port{}, maps.Keys(f.open))
	slices.SortFunc(ports, func(a, b wire.Port) int {
		return cmp.Or(cmp.Compare(a.HostPort, b.HostPort), cmp.Compare(a.Address, b.Address))
	})
	return ports
}

// Close frees every port for good. Connections may still deliver their last bytes.
func (f *Forwarder) Close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, open := range f.open {
		open.stopListening()
	}
	f.open, f.closed = nil, true
}
