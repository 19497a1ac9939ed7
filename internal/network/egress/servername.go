package egress

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

// sharesAddress reports whether the target is a name, whose address may serve other sites too.
func sharesAddress(target netrule.Target) bool {
	_, isAddr := target.Addr()
	return !isAddr && target.Host != netrule.Localhost
}

// checkSite applies the policy to the site that a client asks for once it is
// connected. One allowed host on a CDN would otherwise open all of that CDN.
func (g *Gateway) checkSite(dialled netrule.Target, site string) error {
	if site == "" || !sharesAddress(dialled) {
		return nil
	}
	asked, err := netrule.ParseTarget(site, dialled.Port)
	if err != nil {
		return &refusal{target: dialled, reason: "the request names an invalid host"}
	}
	if asked.Port = dialled.Port; asked == dialled {
		return nil
	}
	if _, refused := g.policy.decide(asked); refused != nil {
		return refused
	}
	return nil
}

// checkServerName holds back a TLS client's first bytes until the name in them
// has passed. It looks on the first read, so that a server may still speak first.
func (g *Gateway) checkServerName(c *connection) io.ReadWriteCloser {
	if c.target.Port != netrule.HTTPSPort || !sharesAddress(c.target) {
		return c
	}
	return checkedConnection{c, sync.OnceValue(func() error {
		if c.sniff() != protocolTLS {
			return nil
		}
		var err error = &refusal{target: c.target, reason: "its TLS greeting cannot be read"}
		c.lookAhead(func(r io.Reader) {
			if name, ok := readServerName(r); ok {
				err = g.checkSite(c.target, name)
			}
		})
		if err != nil {
			g.explain(c, err)
		}
		return err
	})}
}

type checkedConnection struct {
	*connection
	check func() error
}

func (c checkedConnection) Read(p []byte) (int, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	return c.connection.Read(p)
}

// readServerName has crypto/tls parse a ClientHello, and stops it there.
func readServerName(r io.Reader) (name string, ok bool) {
	_ = tls.Server(mute{reader: r}, &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			name, ok = hello.ServerName, true
			return nil, errors.ErrUnsupported
		},
	}).Handshake()
	return name, ok
}

// mute is a connection that only reads, which is all that a handshake stopped at its first message uses.
type mute struct {
	net.Conn
	reader io.Reader
}

func (m mute) Read(p []byte) (int, error) { return m.reader.Read(p) }
func (mute) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
