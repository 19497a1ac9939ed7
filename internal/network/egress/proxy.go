package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

const maxProxyReply = 64 << 10

// proxies chooses among the user's proxies, minding NO_PROXY.
type proxies func(*url.URL) (*url.URL, error)

// ProxyAddresses returns the host and port of each proxy that the variables name.
func ProxyAddresses(environ []string) ([]string, error) {
	return proxyAddresses(parseEnvironment(environ))
}

func proxyAddresses(env environment) ([]string, error) {
	var addresses []string
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"} {
		value := env.eitherCase(name)
		if value == "" {
			continue
		}
		if !strings.Contains(value, "://") {
			value = "http://" + value
		}
		address, err := url.Parse(value)
		if err != nil || address.Host == "" || proxyPort(address) == "" {
			return nil, fmt.Errorf("%s is not an http, https or socks5 URL; set it like http://proxy.example.com:3128, with any password URL-encoded", name)
		}
		addresses = append(addresses, net.JoinHostPort(address.Hostname(), proxyPort(address)))
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

func readProxies(env environment) (proxies, error) {
	// httpproxy ignores a value that it cannot parse, which would send traffic around the proxy.
	if _, err := proxyAddresses(env); err != nil {
		return nil, err
	}
	config := httpproxy.Config{
		HTTPSProxy: cmp.Or(env.eitherCase("HTTPS_PROXY"), env.eitherCase("ALL_PROXY")),
		HTTPProxy:  env.eitherCase("HTTP_PROXY"),
		NoProxy:    env.eitherCase("NO_PROXY"),
	}
	return config.ProxyFunc(), nil
}

// choose returns no proxy for a direct connection. Port 80 is forwarded as
// requests to HTTP_PROXY, since most proxies open no tunnel to that port.
func (p proxies) choose(target netrule.Target) (address *url.URL, forward bool) {
	if target.Port == netrule.HTTPPort {
		if address, _ = p(&url.URL{Scheme: "http", Host: target.String()}); address != nil {
			return address, !isSOCKS(address)
		}
	}
	address, _ = p(&url.URL{Scheme: "https", Host: target.String()})
	return address, false
}

func isSOCKS(address *url.URL) bool { return strings.HasPrefix(address.Scheme, "socks5") }

// proxyPort is empty for a scheme that is not supported.
func proxyPort(address *url.URL) string {
	port, known := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[address.Scheme]
	if !known {
		return ""
	}
	return cmp.Or(address.Port(), port)
}

// tunnel asks the proxy for a connection to the target, by name, which is what proxies filter on.
func (r *router) tunnel(ctx context.Context, way route) (net.Conn, error) {
	conn, err := r.dial(ctx, "tcp", net.JoinHostPort(way.proxy.Hostname(), proxyPort(way.proxy)))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the host's proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	tunnel := conn
	if way.proxy.Scheme == "https" {
		tunnel = tls.Client(conn, &tls.Config{ServerName: way.proxy.Hostname(), RootCAs: r.roots(), MinVersion: tls.VersionTLS12})
	}
	if isSOCKS(way.proxy) {
		err = askSOCKS(tunnel, way)
	} else {
		err = askCONNECT(tunnel, way)
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the host's proxy did not connect: %w", err)
	}
	return tunnel, nil
}

func askCONNECT(conn net.Conn, way route) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: way.target.String()}, Host: way.target.String(), Header: http.Header{}}
	if user := way.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{io.LimitReader(conn, maxProxyReply)}), request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// byteByByte keeps a buffered reader from taking the tunnel's first bytes along with the reply.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

func askSOCKS(conn net.Conn, way route) error {
	dialer, err := proxy.FromURL(way.proxy, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", way.target.String())
	}
	return err
}

// dialled hands an open connection to the SOCKS client.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
