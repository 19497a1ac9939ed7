//go:build linux

package guest

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const tunnelName = "agentbox"

// tunnel does the redirect's job where the kernel has no nftables, as in gVisor. Packets
// for other addresses go to a TUN device, and come back from it readdressed to the guest's listener.
type tunnel struct {
	listener netip.AddrPort
	// targets gives each destination, port included, the address that its connections seem to come from.
	targets *addressBook
}

// tunnelTo returns a listener that gets every outbound connection, and the way to learn where one was going.
func tunnelTo() (*net.TCPListener, destinationFinder, error) {
	device, err := openTunnel()
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: ownAddress.AsSlice()})
	if err != nil {
		return nil, nil, errors.Join(err, device.Close())
	}
	t := tunnel{netip.AddrPortFrom(ownAddress, portOf(listener)), newAddressBook()}
	go func() {
		packet := make([]byte, 1<<16)
		for {
			n, err := device.Read(packet)
			if err != nil {
				return
			}
			if t.turnAround(packet[:n]) {
				_, _ = device.Write(packet[:n]) // TCP sends it again
			}
		}
	}()
	return listener, func(conn *net.TCPConn) (netip.AddrPort, error) {
		return t.target(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap())
	}, nil
}

func openTunnel() (*os.File, error) {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: "/dev/net/tun", Err: err}
	}
	request, _ := unix.NewIfreq(tunnelName) // the name fits
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	err = unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
	var link netlink.Link
	if err == nil {
		link, err = netlink.LinkByName(tunnelName)
	}
	if err == nil {
		_ = netlink.LinkSetUp(link) // older gVisor refuses, and has it up already
		// Nor can that add a route, but an address brings one for its subnet.
		err = netlink.AddrAdd(link, &netlink.Addr{IPNet: &net.IPNet{IP: ownAddress.AsSlice(), Mask: net.CIDRMask(0, 32)}})
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), tunnelName), nil
}

func (t tunnel) target(standIn netip.Addr) (netip.AddrPort, error) {
	return netip.ParseAddrPort(t.targets.host(standIn))
}

// turnAround readdresses a TCP packet in place. It reports false for any other, which is dropped.
func (t tunnel) turnAround(packet []byte) bool {
	const ipHeader, tcpHeader, fragmentBits = 20, 20, 0x3fff
	if len(packet) < ipHeader+tcpHeader || packet[0] != 4<<4|ipHeader/4 || packet[9] != unix.IPPROTO_TCP || binary.BigEndian.Uint16(packet[6:])&fragmentBits != 0 {
		return false
	}
	addresses, ports := packet[12:20], packet[20:24]
	from := netip.AddrPortFrom(netip.AddrFrom4([4]byte(addresses)), binary.BigEndian.Uint16(ports))
	to := netip.AddrPortFrom(netip.AddrFrom4([4]byte(addresses[4:])), binary.BigEndian.Uint16(ports[2:]))
	if from == t.listener {
		target, err := t.target(to.Addr())
		if err != nil {
			return false
		}
		from, to = target, netip.AddrPortFrom(ownAddress, to.Port())
	} else {
		from, to = netip.AddrPortFrom(t.targets.address(to.String()), from.Port()), t.listener
	}

	// The two are adjacent, and both checksums cover the addresses.
	before := [12]byte(packet[12:24])
	copy(addresses, from.Addr().AsSlice())
	copy(addresses[4:], to.Addr().AsSlice())
	binary.BigEndian.PutUint16(ports, from.Port())
	binary.BigEndian.PutUint16(ports[2:], to.Port())
	adjustChecksum(packet[10:], before[:8], addresses)
	adjustChecksum(packet[ipHeader+16:], before[:], packet[12:24])
	return true
}

// adjustChecksum follows RFC 1624.
func adjustChecksum(checksum, before, after []byte) {
	sum := uint32(^binary.BigEndian.Uint16(checksum))
	for i := 0; i < len(before); i += 2 {
		sum += uint32(^binary.BigEndian.Uint16(before[i:])) + uint32(binary.BigEndian.Uint16(after[i:]))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	binary.BigEndian.PutUint16(checksum, ^uint16(sum))
}
