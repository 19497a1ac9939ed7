package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

const (
	dialTimeout = 30 * time.Second
	// Behind a proxy the host's resolver may never answer for outside names.
	proxiedLookupTimeout = 2 * time.Second
	// nextAddressDelay is the head start of one address over the next (RFC 8305).
	nextAddressDelay = 250 * time.Millisecond
)

// router finds the way to a target that the policy allows.
type router struct {
	lookup       func(ctx context.Context, name string) ([]netip.Addr, error)
	dial         func(ctx context.Context, network, address string) (net.Conn, error)
	ownAddresses func() ([]netip.Addr, error)
	proxies      proxies
	roots        func() *x509.CertPool
}

// route is a checked way to a target: through the user's proxy, or else to one of addrs.
type route struct {
	target netrule.Target
	addrs  []netip.Addr
	proxy  *url.URL
	// forward means that the proxy takes HTTP requests, not a tunnel.
	forward bool
}

func newRouter(config Config, user userconfig.Config) (*router, error) {
	env := parseEnvironment(config.Environ)
	r := &router{lookup: config.Lookup, dial: config.Dial, ownAddresses: interfaceAddresses}
	r.roots = sync.OnceValue(func() *x509.CertPool { return trustedRoots(env) })
	if r.dial == nil {
		r.dial = new(net.Dialer).DialContext
	}
	if r.lookup == nil {
		resolver := net.DefaultResolver
		if server, ok := user.DNSServer(); ok {
			resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return r.dial(ctx, network, server.String())
			}}
		}
		r.lookup = func(ctx context.Context, name string) ([]netip.Addr, error) {
			return resolver.LookupNetIP(ctx, "ip", name)
		}
	}
	var err error
	r.proxies, err = readProxies(env)
	return r, err
}

func trustedRoots(env environment) *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		if pem, err := os.ReadFile(env[name]); err == nil {
			pool.AppendCertsFromPEM(pem)
		}
	}
	return pool
}

// find resolves the target, and returns a *refusal if its addresses lie beyond the granted reach.
func (r *router) find(ctx context.Context, target netrule.Target, granted reach) (route, error) {
	if granted == reachHost {
		return route{target: target, addrs: []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}}, nil
	}
	way := route{target: target}
	way.proxy, way.forward = r.proxies.choose(target)
	addrs, err := r.resolve(ctx, way)
	if err != nil && way.proxy == nil {
		return route{}, err
	}
	if needed := reachOfName(target.Host); err != nil && needed > granted {
		return route{}, refuseAddress(target, needed)
	}
	own, err := r.ownAddresses()
	if err != nil {
		return route{}, fmt.Errorf("cannot list this machine's addresses: %w", err)
	}
	beyond := reachNever + 1
	for _, addr := range addrs {
		if needed := reachFrom(own, addr); needed <= granted {
			way.addrs = append(way.addrs, addr.Unmap())
		} else {
			beyond = min(beyond, needed)
		}
	}
	// A proxy picks the address itself, so for it all of them must pass.
	if beyond <= reachNever && (len(way.addrs) == 0 || way.proxy != nil) {
		return route{}, refuseAddress(target, beyond)
	}
	return way, nil
}

func (r *router) resolve(ctx context.Context, way route) ([]netip.Addr, error) {
	if addr, ok := way.target.Addr(); ok {
		return []netip.Addr{addr}, nil
	}
	timeout := dialTimeout
	if way.proxy != nil {
		timeout = proxiedLookupTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	addrs, err := r.lookup(ctx, way.target.Host)
	if dns := new(net.DNSError); errors.As(err, &dns) {
		// Its full text names the host's DNS server.
		return nil, errors.New("cannot resolve the name: " + dns.Err)
	}
	if err == nil && len(addrs) == 0 {
		return nil, errors.New("the name has no address")
	}
	return addrs, err
}

// reachOfName judges a name that only the proxy can resolve.
func reachOfName(name string) reach {
	dot := strings.LastIndexByte(name, '.')
	switch top := name[dot+1:]; {
	case top == netrule.Localhost || top == "localdomain" || name == "host.docker.internal":
		return reachHost
	case name == "metadata.google.internal" || name == "metadata.goog":
		return reachNever
	case dot < 0 || top == "internal" || top == "local" || top == "lan" || top == "corp" || top == "home" || top == "arpa":
		return reachPrivate
	}
	return reachPublic
}

func (r *router) connect(ctx context.Context, way route) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if way.proxy != nil {
		return r.tunnel(ctx, way)
	}
	return r.dialFirst(ctx, way.addrs, way.target.Port)
}

// dialFirst returns the first connection that succeeds. It starts on the other
// addresses when the first has failed or is slow.
func (r *router) dialFirst(ctx context.Context, addrs []netip.Addr, port uint16) (net.Conn, error) {
	if len(addrs) == 1 {
		return r.dial(ctx, "tcp", netip.AddrPortFrom(addrs[0], port).String())
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		conn net.Conn
		err  error
	}
	outcomes, returned := make(chan outcome), make(chan struct{})
	defer close(returned)
	try := func(addrs []netip.Addr) {
		conn, err := r.dialFirst(ctx, addrs, port)
		select {
		case outcomes <- outcome{conn, err}:
		case <-returned:
			if err == nil {
				_ = conn.Close()
			}
		}
	}
	go try(addrs[:1])
	rest := time.AfterFunc(nextAddressDelay, func() { try(addrs[1:]) })
	defer rest.Stop()
	first := <-outcomes
	if first.err == nil {
		return first.conn, nil
	}
	if rest.Stop() {
		go try(addrs[1:])
	}
	if second := <-outcomes; second.err == nil {
		return second.conn, nil
	}
	return nil, first.err
}
