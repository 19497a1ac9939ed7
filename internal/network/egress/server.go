package egress

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
)

const (
	maxHeaderBytes = 256 << 10
	// maxUploadBuffer is the unread request data that an HTTP/2 connection may hold on the host.
	maxUploadBuffer = 256 << 10
)

// silent keeps text from the sandbox out of the supervisor's log.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

// serveHTTP answers the requests on c, inside TLS if the client began with it, until c ends.
func (g *Gateway) serveHTTP(ctx context.Context, c *connection, spoken protocol, handler http.Handler) {
	listener := &oneConnection{connection: c, ended: make(chan struct{})}
	listener.next = servedConnection{c, sync.OnceFunc(func() { close(listener.ended) })}
	if spoken == protocolTLS {
		listener.next = tls.Server(listener.next, &tls.Config{
			MinVersion:             tls.VersionTLS12,
			NextProtos:             []string{"h2", "http/1.1"},
			SessionTicketsDisabled: true,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				ca, err := g.authority()
				if err != nil {
					return nil, err
				}
				return ca.issue(c.target)
			},
		})
	}
	server := &http.Server{ //nolint:gosec // No timeouts: laptops sleep, and the number of connections is bounded.
		Handler:                      handler,
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:               maxHeaderBytes,
		HTTP2:                        &http.HTTP2Config{MaxReceiveBufferPerConnection: maxUploadBuffer, MaxReadFrameSize: maxUploadBuffer},
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     silent(),
	}
	_ = server.Serve(listener)
}

// answer gives the gateway's own reply. Ending the connection makes the next request meet the rules of its moment.
func answer(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Connection", "close")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

// oneConnection is a listener that yields one connection, and fails once that has ended.
type oneConnection struct {
	connection *connection
	next       net.Conn
	ended      chan struct{}
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if conn := l.next; conn != nil {
		l.next = nil
		return conn, nil
	}
	<-l.ended
	return nil, net.ErrClosed
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.connection.LocalAddr() }

type servedConnection struct {
	*connection
	ended func()
}

// Close delivers what was written, and frees the stream even if the client goes on sending.
func (c servedConnection) Close() error {
	defer c.ended()
	_ = c.CloseWrite()
	return c.Reset()
}
