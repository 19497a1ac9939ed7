package inquire

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Port is a TCP port on which a program listens.
type Port struct {
	Port     uint16 `json:"port"`
	Address  string `json:"address"`
	Protocol string `json:"protocol"`
}

// Ports leaves out the guest's own.
func Ports(ctx context.Context, box Sandbox) ([]Port, error) {
	self, err := surroundings(ctx, box)
	if err != nil {
		return nil, err
	}
	ports, err := listening(ctx, box)
	ports = slices.DeleteFunc(ports, func(p Port) bool { return p.Port == self.OwnPort && p.Address == "127.0.0.1" })
	slices.SortStableFunc(ports, func(a, b Port) int { return cmp.Compare(a.Port, b.Port) })
	return ports, err
}

func listening(ctx context.Context, box provider.Files) ([]Port, error) {
	ports := []Port{}
	for _, protocol := range []string{"tcp", "tcp6"} {
		table, err := read(ctx, box, "/proc/net/"+protocol)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a kernel may have no IPv6
			return nil, err
		}
		ports = append(ports, parsePorts(table, protocol)...)
	}
	return ports, nil
}

// parsePorts reads a table of /proc/net, whose addresses are 32-bit words in the processor's order: little-endian on all that agentbox supports.
func parsePorts(table, protocol string) (ports []Port) {
	const listen = "0A"
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] != listen {
			continue
		}
		words, hexPort, _ := strings.Cut(fields[1], ":")
		raw, _ := hex.DecodeString(words)
		for word := range slices.Chunk(raw, 4) {
			slices.Reverse(word)
		}
		port, err := strconv.ParseUint(hexPort, 16, 16)
		if address, ok := netip.AddrFromSlice(raw); ok && err == nil {
			ports = append(ports, Port{Port: uint16(port), Address: address.String(), Protocol: protocol})
		}
	}
	return ports
}
