package harness

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// CompanyCA is the name of the authority that signs every site of an Internet.
const CompanyCA = "Example Company CA"

// Internet stands in for every named host, on the loopback: a company's proxy
// and certificate authority in front of one handler, and a DNS server that knows no name.
type Internet struct {
	// Project is the user behind that proxy.
	Project *Project

	mutex sync.Mutex
	asked []string
}

// BehindProxy returns an Internet where handler serves all hosts, over HTTP and
// HTTPS. It writes the user's config.yml, followed by moreConfig. Call it after Init.
func BehindProxy(t testing.TB, p *Project, moreConfig string, handler http.HandlerFunc) *Internet {
	t.Helper()
	internet := &Internet{}
	caPEM, sites := companyTLS(t)
	site := httptest.NewUnstartedServer(handler)
	site.Listener, site.Config.ErrorLog = tls.NewListener(site.Listener, sites), log.New(io.Discard, "", 0)
	site.Start()
	t.Cleanup(site.Close)

	proxy := Serve(t, func(w http.ResponseWriter, r *http.Request) {
		internet.note("proxy " + r.Host)
		if r.Method != http.MethodConnect {
			handler(w, r)
			return
		}
		upstream, err := new(net.Dialer).DialContext(r.Context(), "tcp", site.Listener.Addr().String())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		} else if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			wire.Splice(client, upstream)
		}
	})
	p.Write("~/company-ca.pem", caPEM)
	p.Write("~/.agentbox/config.yml", "dns: "+internet.serveDNS(t)+"\n"+moreConfig)
	internet.Project = p.WithEnv("HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "NO_PROXY", "https_proxy", "http_proxy", "no_proxy",
		"SSL_CERT_FILE="+p.Path("~/company-ca.pem"), "NODE_EXTRA_CA_CERTS="+p.Path("~/company-ca.pem"))
	return internet
}

// Asked lists what has left agentbox so far, as "dns NAME." and "proxy HOST".
func (i *Internet) Asked() []string {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.Clone(i.asked)
}

func (i *Internet) note(what string) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.asked = append(i.asked, what)
}

func (i *Internet) serveDNS(t testing.TB) (address string) {
	conn, err := new(net.ListenConfig).ListenPacket(context.Background(), "udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, client, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(packet[:n]) != nil || len(message.Questions) != 1 {
				continue
			}
			i.note("dns " + message.Questions[0].Name.String())
			message.Response, message.RecursionAvailable, message.RCode = true, true, dnsmessage.RCodeNameError
			reply, _ := message.Pack()
			_, _ = conn.WriteTo(reply, client)
		}
	}()
	return conn.LocalAddr().String()
}

// companyTLS returns an authority, and a server's settings with its certificate for any name.
func companyTLS(t testing.TB) (caPEM string, sites *tls.Config) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: CompanyCA}, SubjectKeyId: []byte{1}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), &tls.Config{
		MinVersion: tls.VersionTLS12,
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "site"}, DNSNames: []string{hello.ServerName}, NotBefore: from, NotAfter: until}
			der, err := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), key)
			return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
		},
	}
}
