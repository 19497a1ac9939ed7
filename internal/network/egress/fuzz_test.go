package egress

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzLookingAtAGreetingLosesNoByte(f *testing.F) {
	near, far := net.Pipe()
	go func() {
		_ = tls.Client(near, &tls.Config{ServerName: "a.test", MinVersion: tls.VersionTLS12}).Handshake()
	}()
	hello := make([]byte, 4096)
	size, err := far.Read(hello)
	require.NoError(f, err)
	require.NoError(f, far.Close())
	f.Add(hello[:size])
	f.Add([]byte("GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		c := &connection{reader: iotest.HalfReader(bytes.NewReader(sent))}
		found := c.sniff()
		c.lookAhead(func(r io.Reader) {
			_, isHello := readServerName(r)
			assert.False(t, isHello && found != protocolTLS, "a server would take this for TLS, and its name goes unchecked")
		})
		passed, err := io.ReadAll(c)
		require.NoError(t, err)
		assert.Equal(t, string(sent), string(passed))
	})
}
