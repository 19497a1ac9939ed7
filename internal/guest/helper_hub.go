//go:build linux

package guest

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// bridgeIndex is the same in every hub, since a plug cannot look it up.
const bridgeIndex = 100

// holding is a mode that gives its container an interface with an address, says so, and keeps the namespace alive.
func holding(makeInterface func(address *netlink.Addr) (netlink.Link, error)) func([]string) error {
	return func(args []string) error {
		ended := make(chan os.Signal, 1)
		signal.Notify(ended, syscall.SIGTERM)
		address, err := netlink.ParseAddr(strings.Join(args, " "))
		if err != nil {
			return err
		}
		link, err := makeInterface(address)
		if err != nil {
			return fmt.Errorf("the engine's kernel refused a bridge or veth interface: %w", err)
		}
		if err := errors.Join(netlink.AddrAdd(link, address), netlink.LinkSetUp(link)); err != nil {
			return err
		}
		if _, err := os.Stdout.WriteString("\n"); err != nil {
			return err
		}
		<-ended
		return nil
	}
}

// hardwareAddress follows from the IP address, so that no neighbour's cache goes stale when a port comes or goes.
func hardwareAddress(address *netlink.Addr) []byte { return append([]byte{2, 0}, address.IP.To4()...) }

func makeBridge(address *netlink.Addr) (netlink.Link, error) {
	attributes := netlink.NewLinkAttrs()
	attributes.Name, attributes.Index, attributes.HardwareAddr = "hub", bridgeIndex, hardwareAddress(address)
	made := &netlink.Bridge{LinkAttrs: attributes}
	return made, netlink.LinkAdd(made)
}

// plugIn makes a veth pair from eth0 to the bridge of process 1, the hub. The
// far end is set up by the request that creates it, as no later one could reach it.
func plugIn(address *netlink.Addr) (netlink.Link, error) {
	kind := nl.NewRtAttr(unix.IFLA_LINKINFO, nil)
	kind.AddRtAttr(nl.IFLA_INFO_KIND, nl.NonZeroTerminated("veth"))
	near := kind.AddRtAttr(nl.IFLA_INFO_DATA, nil).AddRtAttr(nl.VETH_INFO_PEER, nil)
	nl.NewIfInfomsgChild(near, unix.AF_UNSPEC)
	near.AddRtAttr(unix.IFLA_IFNAME, nl.ZeroTerminated("eth0"))
	near.AddRtAttr(unix.IFLA_ADDRESS, hardwareAddress(address))
	near.AddRtAttr(unix.IFLA_NET_NS_PID, nl.Uint32Attr(uint32(os.Getpid())))

	far := nl.NewIfInfomsg(unix.AF_UNSPEC)
	far.Flags, far.Change = unix.IFF_UP, unix.IFF_UP
	request := nl.NewNetlinkRequest(unix.RTM_NEWLINK, unix.NLM_F_CREATE|unix.NLM_F_EXCL|unix.NLM_F_ACK)
	request.AddData(far)
	request.AddData(nl.NewRtAttr(unix.IFLA_NET_NS_PID, nl.Uint32Attr(1)))
	request.AddData(nl.NewRtAttr(unix.IFLA_MASTER, nl.Uint32Attr(bridgeIndex)))
	request.AddData(kind)
	if _, err := request.Execute(unix.NETLINK_ROUTE, 0); err != nil {
		return nil, err
	}
	return netlink.LinkByName("eth0")
}
