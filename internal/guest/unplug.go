//go:build linux

package guest

import (
	"errors"
	"net"

	"github.com/vishvananda/netlink"
)

// unplug takes every interface but loopback down, and its routes with it. Nobody can undo that once boot has dropped NET_ADMIN.
func unplug() error {
	interfaces, err := net.Interfaces()
	for _, found := range interfaces {
		if found.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			err = errors.Join(err, netlink.LinkSetDown(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: found.Index}}))
		}
	}
	return err
}
