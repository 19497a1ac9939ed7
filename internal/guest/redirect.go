//go:build linux

package guest

import (
	"encoding/binary"
	"fmt"
	"net"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// redirectTo routes every IPv4 address to loopback, and sends TCP for all but
// the container's own addresses to a local port. That leaves ports 80 and 443
// free for the user's servers. None of this is a defence: the container has no
// interface, and without the rule nothing leaves at all.
func redirectTo(port uint16) error {
	// Closing this socket waits for the kernel to tidy up, so that is left to the garbage collector.
	rules, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return fmt.Errorf("the engine's kernel has no nftables: %w", err)
	}
	table := rules.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "agentbox"})
	chain := rules.AddChain(&nftables.Chain{
		Table: table, Name: "output",
		Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityNATDest,
	})
	const destinationOffset = 16
	rules.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte{unix.IPPROTO_TCP}},
		&expr.Payload{Base: expr.PayloadBaseNetworkHeader, Offset: destinationOffset, Len: 4, DestRegister: 1},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: []byte{127}},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: ownAddress.AsSlice()},
		&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, port)},
		&expr.Redir{RegisterProtoMin: 1},
	}})
	if err := rules.Flush(); err != nil {
		return fmt.Errorf("the engine's kernel refused an nftables redirect: %w", err)
	}
	return routeToLoopback()
}

func routeToLoopback() error {
	const loopbackIndex = 1
	own := net.IP(ownAddress.AsSlice())
	// Resolvers skip IPv4 for a machine whose only address is 127.0.0.1.
	loopback := &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: loopbackIndex}}
	if err := netlink.AddrAdd(loopback, &netlink.Addr{IPNet: netlink.NewIPNet(own)}); err != nil {
		return fmt.Errorf("adding an address: %w", err)
	}
	everywhere := &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)}
	route := &netlink.Route{LinkIndex: loopbackIndex, Dst: everywhere, Src: own, Type: unix.RTN_LOCAL, Scope: unix.RT_SCOPE_HOST}
	if err := netlink.RouteAdd(route); err != nil {
		return fmt.Errorf("adding a route: %w", err)
	}
	return nil
}
