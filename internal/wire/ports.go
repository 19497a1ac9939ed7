package wire

import (
	"fmt"
	"net"
	"strconv"
)

// Calls about forwarded ports and services.
const (
	OpAddPorts    Kind = 110 // to a supervisor: entries as under `ports` → []Port
	OpRemovePorts Kind = 111 // to a supervisor: the host's port numbers → []Port
	OpReach       Kind = 112 // to a relay: Dial → reply, then raw bytes
)

// RelayMode, as the guest's first argument, makes it only dial services on its container's networks.
const RelayMode = "relay"

// SealMode, followed by a bridge's name, makes the engine's machine ignore what arrives on that bridge.
const SealMode = "seal"

// HubMode and PlugMode, followed by an address with its prefix length, make a bridge, or a link to the bridge of
// process 1. The guest then prints a line, and waits.
const HubMode, PlugMode = "hub", "plug"

// Port is a port of the host that leads into a sandbox, or to a service.
type Port struct {
	// Address is where the host listens. It is "localhost" for both loopback addresses.
	Address  string `json:"address"`
	HostPort uint16 `json:"host_port"`
	// Service is empty for the sandbox itself.
	Service string `json:"service,omitempty"`
	Port    uint16 `json:"port"`
}

// Host is the address to connect to.
func (p Port) Host() string { return net.JoinHostPort(p.Address, strconv.Itoa(int(p.HostPort))) }

// String gives the short form for a listing, such as 3000, 8080->80 or 5432->db:5432.
func (p Port) String() string {
	from := p.Host()
	if p.Address == "localhost" {
		from = strconv.Itoa(int(p.HostPort))
	}
	switch {
	case p.Service != "":
		return fmt.Sprintf("%s->%s:%d", from, p.Service, p.Port)
	case p.Port != p.HostPort:
		return fmt.Sprintf("%s->%d", from, p.Port)
	}
	return from
}
