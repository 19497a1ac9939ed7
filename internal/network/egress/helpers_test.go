package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/libp2p/go-yamux/v5"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	publicAddr = "203.0.113.7"
	ownAddr    = "192.168.1.20"
)

// world is a gateway on a made-up network. Nothing is resolved or dialled for
// real: an address leads to one of the test's own loopback servers, or nowhere.
type world struct {
	*Gateway
	t *testing.T
	// guest and host are the ends of the channel.
	guest, host *yamux.Session
	opening     sync.Mutex
	// upstream signs the certificates of the test's servers.
	upstream *authority

	mu              sync.Mutex
	names           map[string][]string
	servers         map[string]string
	looked, dialled []string
}

func newWorld(t *testing.T, config Config) *world {
	t.Helper()
	w := &world{t: t, names: map[string][]string{}, servers: map[string]string{}}
	var err error
	w.upstream, err = newAuthority()
	require.NoError(t, err)
	companyCA := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(companyCA, w.upstream.pem, 0o600))

	if config.State == "" {
		config.State = state.Dir(t.TempDir())
	}
	if config.Project.ID == "" {
		config.Project = project.Project{Root: hostpath.RealPath(t.TempDir()), ID: "p1"}
	}
	config.Environ = append([]string{"NODE_EXTRA_CA_CERTS=" + companyCA}, config.Environ...)
	config.Lookup, config.Dial = w.lookup, w.dial
	w.Gateway, err = New(config)
	require.NoError(t, err)
	w.router.ownAddresses = func() ([]netip.Addr, error) { return []netip.Addr{netip.MustParseAddr(ownAddr)}, nil }

	options := yamux.DefaultConfig()
	options.MaxIncomingStreams, options.LogOutput = 2*maxConnections, io.Discard
	inside, outside := net.Pipe()
	w.guest, err = yamux.Client(inside, options, nil)
	require.NoError(t, err)
	w.host, err = yamux.Server(outside, options, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		w.Close()
		require.NoError(t, errors.Join(w.guest.Close(), w.host.Close()))
	})
	return w
}

// lookup gives every name the public address, unless the test said otherwise.
func (w *world) lookup(_ context.Context, name string) (addrs []netip.Addr, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.looked = append(w.looked, name)
	texts, known := w.names[name]
	if !known {
		texts = []string{publicAddr}
	}
	for _, text := range texts {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if len(addrs) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	return addrs, nil
}

func (w *world) dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.mu.Lock()
	w.dialled = append(w.dialled, address)
	server, known := w.servers[address]
	w.mu.Unlock()
	if !known {
		return nil, errors.New("connection refused")
	}
	return new(net.Dialer).DialContext(ctx, network, server)
}

func (w *world) resolve(name string, addrs ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.names[name] = addrs
}

func (w *world) traffic() (looked, dialled []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.looked), slices.Clone(w.dialled)
}

func (w *world) place(address string, listener net.Listener) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.servers[address] = listener.Addr().String()
}

// serve puts an HTTP server at an address.
func (w *world) serve(address string, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	w.place(address, server.Listener)
}

// serveTLS puts an HTTPS server at an address, with a valid certificate for any name.
func (w *world) serveTLS(address string, handler http.HandlerFunc) {
	w.serveSigned(address, w.upstream, handler)
}

func (w *world) serveSigned(address string, ca *authority, handler http.HandlerFunc) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = silent()
	server.Listener = tls.NewListener(server.Listener, &tls.Config{
		MinVersion: tls.VersionTLS12,
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return ca.issue(netrule.Target{Host: hello.ServerName})
		},
	})
	server.Start()
	w.t.Cleanup(server.Close)
	w.place(address, server.Listener)
}

// serveTCP puts a server of raw bytes at an address.
func (w *world) serveTCP(address string, handle func(net.Conn)) {
	listener, err := new(net.ListenConfig).Listen(w.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = listener.Close() })
	w.place(address, listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func(conn net.Conn) {
				defer conn.Close()
				handle(conn)
			}(conn)
		}
	}()
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func hello(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }

// connect opens a connection from the sandbox.
func (w *world) connect(host string, port uint16) *yamux.Stream {
	w.opening.Lock()
	defer w.opening.Unlock()
	inside, err := w.guest.OpenStream(context.Background())
	require.NoError(w.t, err)
	outside, err := w.host.AcceptStream()
	require.NoError(w.t, err)
	go w.Serve(context.Background(), outside, host, port)
	return inside
}

// client is a program in the sandbox, which trusts the sandbox's CA and the servers'.
func (w *world) client() *http.Client {
	ca, err := w.CACertificate()
	require.NoError(w.t, err)
	block, _ := pem.Decode(ca)
	certificate, err := x509.ParseCertificate(block.Bytes)
	require.NoError(w.t, err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	roots.AddCert(w.upstream.certificate)
	return &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
		ForceAttemptHTTP2: true,
		TLSClientConfig:   &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			host, digits, _ := net.SplitHostPort(address)
			port, err := strconv.ParseUint(digits, 10, 16)
			return w.connect(host, uint16(port)), err
		},
	}}
}

type reply struct {
	status int
	header http.Header
	body   string
	proto  int
	issuer string
}

// get sends a request on a new connection. A header is "Name: value".
func (w *world) get(url string, headers ...string) reply {
	client := w.client()
	defer client.CloseIdleConnections()
	return w.send(client, http.MethodGet, url, "", headers...)
}

func (w *world) send(client *http.Client, method, url, body string, headers ...string) reply {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), method, url, strings.NewReader(body))
	require.NoError(w.t, err)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Add(name, value)
		}
	}
	response, err := client.Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(w.t, err)
	got := reply{status: response.StatusCode, header: response.Header, body: string(text), proto: response.ProtoMajor}
	if response.TLS != nil && response.TLS.PeerCertificates[0].CheckSignatureFrom(w.upstream.certificate) == nil {
		got.issuer = "upstream"
	}
	return got
}

var testAgents = agent.Catalog{{
	Name:     "bot",
	Hosts:    []string{"api.bot.test"},
	Keys:     map[string][]string{"BOT_KEY": {"api.bot.test"}, "OTHER_KEY": {"api.other.test"}, "GH_TOKEN": {"api.bot.test"}},
	BaseURLs: map[string][]string{"BOT_URL": {"BOT_KEY"}},
	PassEnv:  []string{"BOT_MODEL"},
}}

// admit attaches a session, and returns its variables.
func (w *world) admit(hostEnv ...string) environment {
	grant, err := w.Admit(hostEnv, testAgents)
	require.NoError(w.t, err)
	return parseEnvironment(grant.Env)
}

func (w *world) choose(store netrule.Store, action netrule.Action, host string) {
	rule, err := netrule.ParseRule(host)
	require.NoError(w.t, err)
	require.NoError(w.t, store.Add(action, []netrule.Rule{rule}))
}

// logged waits until the log holds count connections that have ended.
func (w *world) logged(count int) (entries []netlog.Entry) {
	require.Eventually(w.t, func() bool {
		all, reader, err := w.log.Open()
		entries = slices.DeleteFunc(all, func(e netlog.Entry) bool { return e.Open })
		return err == nil && reader.Close() == nil && len(entries) >= count
	}, 20*time.Second, 5*time.Millisecond)
	return entries
}
