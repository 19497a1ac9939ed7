package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

const (
	// maxRequests bounds the requests in flight, of which HTTP/2 carries many on one connection.
	maxRequests = 1024
	idleTimeout = 30 * time.Second
)

// routeKey carries a request's checked route to the transport, which never resolves a target itself.
type routeKey struct{}

func routeOf(ctx context.Context) route {
	way, _ := ctx.Value(routeKey{}).(route)
	return way
}

func (g *Gateway) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (proxy *url.URL, _ error) {
			if way := routeOf(r.Context()); way.forward {
				proxy = way.proxy
			}
			return proxy, nil
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if way := routeOf(ctx); !way.forward {
				return g.router.connect(ctx, way)
			}
			return g.router.dial(ctx, network, address)
		},
		TLSClientConfig:        &tls.Config{RootCAs: g.router.roots(), MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    dialTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// A ping finds the connection that died while the laptop slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * idleTimeout},
	}
}

// forwarder sends each request on c to the dialled target, never to a host that the request names.
func (g *Gateway) forwarder(c *connection, way route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case g.requests <- struct{}{}:
			defer func() { <-g.requests }()
		default:
			g.journal.problem("the sandbox reached its limit of %d requests at once, and further ones were refused", maxRequests)
			answer(w, http.StatusServiceUnavailable, "agentbox: the sandbox has too many requests in flight\n")
			return
		}
		if err := g.forward(w, r, c, way); err != nil && r.Context().Err() == nil {
			status, text := g.explain(c, err)
			answer(w, status, text)
		}
	})
}

func (g *Gateway) forward(w http.ResponseWriter, r *http.Request, c *connection, way route) (failure error) {
	if r.Method == http.MethodConnect || r.URL.Opaque != "" {
		return &refusal{target: c.target, reason: "the request treats the host as a proxy"}
	}
	if err := g.checkSite(c.target, r.Host); err != nil {
		return err
	}
	spoken, scheme, defaultPort := protocolHTTP, "http", uint16(netrule.HTTPPort)
	if r.TLS != nil {
		spoken, scheme, defaultPort = protocolTLS, "https", netrule.HTTPSPort
	}
	named, _ := netrule.ParseTarget(r.Host, defaultPort)
	r = r.Clone(context.WithValue(r.Context(), routeKey{}, way))

	var swapped swaps
	// TRACE asks the server to send the request back.
	if named == c.target && r.Method != http.MethodTrace {
		var err error
		if swapped, err = reveal(r.Context(), r.Header, g.vault.at(c.target, spoken)); err != nil {
			g.journal.problem("%v", err)
			return errors.New("the host's command for this secret failed; the user is told why when the session ends")
		}
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.User = scheme, c.target.String(), nil
			p.Out.URL.RawQuery = p.In.URL.RawQuery
			if way.forward && named != c.target {
				// The user's proxy goes wherever Host says.
				p.Out.Host = ""
			}
		},
		Transport:      g.transport(),
		FlushInterval:  -1,
		ModifyResponse: swapped.conceal,
		ErrorHandler:   func(_ http.ResponseWriter, _ *http.Request, err error) { failure = swapped.concealError(err) },
		ErrorLog:       silent(),
	}
	// The server would otherwise guess a type for a response that has none.
	w.Header()["Content-Type"] = nil
	if proxy.ServeHTTP(w, r); failure == nil && r.Context().Err() == nil {
		c.conclude(netlog.Allowed, "")
	}
	return failure
}
