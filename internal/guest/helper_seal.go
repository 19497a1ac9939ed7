//go:build linux

package guest

import (
	"errors"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// seal runs in a helper container on the engine's own network, never in a sandbox. It turns on
// the reverse path filter of the services' bridge. As that has no address, the kernel then accepts
// no IP packet from it. Netlink can set this where /proc/sys is read-only.
func seal(args []string) error {
	if len(args) != 1 {
		return errors.New("seal takes the name of a bridge")
	}
	const reversePathFilter, strict = 8, 1 // IPV4_DEVCONF_RP_FILTER
	settings := nl.NewRtAttr(unix.IFLA_AF_SPEC, nil)
	settings.AddRtAttr(unix.AF_INET, nil).AddRtAttr(unix.IFLA_INET_CONF, nil).AddRtAttr(reversePathFilter, nl.Uint32Attr(strict))
	request := nl.NewNetlinkRequest(unix.RTM_SETLINK, unix.NLM_F_ACK)
	request.AddData(nl.NewIfInfomsg(unix.AF_UNSPEC))
	request.AddData(nl.NewRtAttr(unix.IFLA_IFNAME, nl.ZeroTerminated(args[0])))
	request.AddData(settings)
	_, err := request.Execute(unix.NETLINK_ROUTE, 0)
	return err
}
