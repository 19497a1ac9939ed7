// Package ports listens on ports of the host, and hands each connection to a sandbox or a service.
package ports

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Loopback is the address that stands for both 127.0.0.1 and ::1.
const Loopback = "localhost"

// Range is the ports from First to Last.
type Range struct{ First, Last uint16 }

// ParseRange reads 3000 or 3000-3005.
func ParseRange(text string) (Range, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 16)
	last, lastErr := strconv.ParseUint(to, 10, 16)
	if firstErr != nil || lastErr != nil || first > last {
		return Range{}, fmt.Errorf("%q is not a port up to 65535, or a range such as 3000-3005", text)
	}
	return Range{uint16(first), uint16(last)}, nil
}

// Contains reports whether port is in the range.
func (r Range) Contains(port uint16) bool { return r.First <= port && port <= r.Last }

// NotForwarded is the error for a range with nothing in it to remove.
func (r Range) NotForwarded() error {
	return fmt.Errorf("port %d of this machine is not forwarded; `agentbox port list` shows those that are", r.First)
}

// Request asks for one forwarded port.
type Request struct {
	// Port has no HostPort yet.
	wire.Port
	// Choices are the host's ports, of which the first free one is taken. 0 is any free port.
	Choices Range
}

// Parse reads an entry as it is written under `ports`.
func Parse(entry string) ([]Request, error) {
	configs, err := types.ParsePortConfig(entry)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q (%w); write 3000, 8080:3000 with this machine's port first, or 3000-3005", entry, err)
	}
	requests := make([]Request, len(configs))
	for i, config := range configs {
		if requests[i], err = FromCompose("", config); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

// FromCompose differs from Compose in its defaults: the host's port has the same number, and is on the loopback.
func FromCompose(service string, config types.ServicePortConfig) (Request, error) {
	if protocol := cmp.Or(config.Protocol, "tcp"); protocol != "tcp" {
		return Request{}, fmt.Errorf("port %d/%s is not forwarded: only TCP is", config.Target, protocol)
	}
	if config.Target == 0 || config.Target > 65535 {
		return Request{}, fmt.Errorf("there is no port %d to forward to; name one from 1 to 65535", config.Target)
	}
	request := Request{Port: wire.Port{Address: Loopback, Service: service, Port: uint16(config.Target)}}
	if config.HostIP != "" {
		address, err := netip.ParseAddr(strings.Trim(config.HostIP, "[]"))
		if err != nil {
			return Request{}, fmt.Errorf("port %d is not forwarded: %q is not an IP address", config.Target, config.HostIP)
		}
		if request.Address = address.String(); request.Address == "127.0.0.1" {
			request.Address = Loopback
		}
	}
	var err error
	request.Choices, err = ParseRange(cmp.Or(config.Published, fmt.Sprint(config.Target)))
	return request, err
}
