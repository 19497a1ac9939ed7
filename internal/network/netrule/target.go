// Package netrule names the hosts that a sandbox connects to, the rules that
// match them, and the lasting rules of `agentbox net allow` and `net deny`.
package netrule

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
)

// Localhost is the one spelling of the host's loopback.
const Localhost = "localhost"

// The ports that a rule with no port allows.
const (
	HTTPPort  = 80
	HTTPSPort = 443
)

const (
	maxName  = 253
	maxLabel = 63
)

var errNotAHost = errors.New("it is not a host name or an IP address")

// Target is where a connection goes. Its host is in canonical form, and is
// safe in a log, on a terminal and in a header.
type Target struct {
	Host string
	Port uint16
}

// NewTarget validates a host that may come from a sandbox.
func NewTarget(host string, port uint16) (Target, error) {
	host, err := canonicalHost(host)
	if err != nil {
		return Target{}, err
	}
	if port == 0 {
		return Target{}, errBadPort
	}
	return Target{Host: host, Port: port}, nil
}

// ParseTarget reads the host[:port] of a URL or a Host header.
func ParseTarget(authority string, defaultPort uint16) (Target, error) {
	host, port, err := splitPort(authority)
	if err != nil {
		return Target{}, err
	}
	if port == 0 {
		port = defaultPort
	}
	return NewTarget(host, port)
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

// Addr returns the host as an address, if it is one.
func (t Target) Addr() (netip.Addr, bool) {
	addr, err := netip.ParseAddr(t.Host)
	return addr, err == nil
}

// Rule is the shortest rule that allows the target.
func (t Target) Rule() Rule {
	if t.Port == HTTPPort || t.Port == HTTPSPort {
		return Rule{Host: t.Host}
	}
	return Rule(t)
}

func canonicalHost(host string) (string, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		if addr.Zone() != "" {
			return "", errNotAHost
		}
		if addr = addr.Unmap(); addr == netip.IPv6Loopback() || addr == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
			return Localhost, nil
		}
		return addr.String(), nil
	}
	host = strings.TrimSuffix(host, ".")
	if len(host) > maxName || strings.HasPrefix(host, "-") || !ascii.Only(host, ascii.Alphanumeric+"-_.") {
		return "", errNotAHost
	}
	labels := strings.Split(strings.ToLower(host), ".")
	for _, label := range labels {
		if label == "" || len(label) > maxLabel {
			return "", errNotAHost
		}
	}
	// Resolvers and proxies read 2130706433, 127.1 and 0x7f.1 as addresses.
	if isNumber(labels[len(labels)-1]) {
		return "", errNotAHost
	}
	return strings.Join(labels, "."), nil
}

func isNumber(label string) bool {
	if digits, isHex := strings.CutPrefix(label, "0x"); isHex {
		return ascii.Only(digits, ascii.Hex)
	}
	return ascii.Only(label, ascii.Digits)
}

var errBadPort = errors.New("its port is not a number from 1 to 65535")

// splitPort returns port 0 when there is none.
func splitPort(authority string) (string, uint16, error) {
	host, digits, err := net.SplitHostPort(authority)
	if err != nil {
		if strings.HasPrefix(authority, "[") && strings.HasSuffix(authority, "]") {
			return authority[1 : len(authority)-1], 0, nil
		}
		return authority, 0, nil
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return "", 0, errBadPort
	}
	return host, uint16(port), nil
}
