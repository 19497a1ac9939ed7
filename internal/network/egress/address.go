package egress

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// reach orders addresses by the permission that dialling them takes.
type reach int

const (
	// reachPublic takes any rule, or the public mode.
	reachPublic reach = iota + 1
	// reachPrivate takes a rule for the exact name or address.
	reachPrivate
	// reachHost is this machine, and takes a host port.
	reachHost
	// reachNever holds link-local, metadata, multicast and reserved addresses.
	reachNever
)

type addressRange struct {
	netip.Prefix
	reach reach
}

// ranges is searched in order, so a range comes before any that contains it.
var ranges = sync.OnceValue(func() (table []addressRange) {
	add := func(r reach, prefixes ...string) {
		for _, prefix := range prefixes {
			table = append(table, addressRange{netip.MustParsePrefix(prefix), r})
		}
	}
	add(reachHost, "127.0.0.0/8", "::1/128")
	// The metadata services outside link-local: Alibaba, Azure, Oracle, and AWS and Google over IPv6.
	add(reachNever, "100.100.100.200/32", "168.63.129.16/32", "192.0.0.0/24", "fd00:ec2::/32", "fd20:ce::254/128")
	// "This network", link-local, multicast and reserved, and Teredo, which hides an IPv4 address.
	add(reachNever, "0.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "2001::/32")
	add(reachPrivate, "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "198.18.0.0/15",
		"fc00::/7", "fec0::/10", "64:ff9b:1::/48")
	add(reachPublic, "0.0.0.0/0", "2000::/3", "64:ff9b::/96")
	return table
})

func reachOf(addr netip.Addr) reach {
	addr = addr.Unmap()
	for _, r := range ranges() {
		if !r.Contains(addr) {
			continue
		}
		if inner, ok := embeddedIPv4(addr); ok {
			return max(r.reach, reachOf(inner))
		}
		return r.reach
	}
	return reachNever
}

// embeddedIPv4 returns where a NAT64 or 6to4 gateway would deliver to.
func embeddedIPv4(addr netip.Addr) (netip.Addr, bool) {
	switch bytes := addr.As16(); {
	case [4]byte(bytes[:4]) == [4]byte{0, 0x64, 0xff, 0x9b}:
		return netip.AddrFrom4([4]byte(bytes[12:])), true
	case [2]byte(bytes[:2]) == [2]byte{0x20, 0x02}:
		return netip.AddrFrom4([4]byte(bytes[2:6])), true
	}
	return netip.Addr{}, false
}

// reachFrom is reachOf on a machine that has the addresses own.
func reachFrom(own []netip.Addr, addr netip.Addr) reach {
	inner, _ := embeddedIPv4(addr)
	if slices.Contains(own, addr.Unmap()) || slices.Contains(own, inner) {
		return max(reachHost, reachOf(addr))
	}
	return reachOf(addr)
}

// interfaceAddresses is asked for each connection, since a laptop's addresses change.
func interfaceAddresses() ([]netip.Addr, error) {
	assigned, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, err
}
