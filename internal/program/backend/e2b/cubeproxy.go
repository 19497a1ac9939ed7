package e2b

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/backend/envd"
)

// cubeDomain means CubeProxy only to an installation's own DNS. To any other, it is a stranger's domain.
const cubeDomain = "cube.app"

// cubeDial connects to proxy, if that is set, whatever host a request names.
func cubeDial(proxy string) envd.Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer := net.Dialer{Timeout: envd.DialTimeout}
		if fixed := (url.URL{Host: proxy}); proxy != "" {
			address = net.JoinHostPort(fixed.Hostname(), cmp.Or(fixed.Port(), "80"))
		} else if strings.Contains(address, "."+cubeDomain+":") {
			dialer.Control = refusePublic
		}
		return dialer.DialContext(ctx, network, address)
	}
}

// refusePublic keeps commands and files, which travel in the clear, from that stranger.
func refusePublic(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err == nil && (resolved.Addr().IsPrivate() || resolved.Addr().IsLoopback()) {
		return nil
	}
	return errors.New("that is a public address, so it may not be your CubeProxy (the option " + optionProxy + " names one)")
}
