package ports

import (
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

func TestParse(t *testing.T) {
	to := func(address string, port, first, last uint16) Request {
		return Request{wire.Port{Address: address, Port: port}, Range{first, last}}
	}
	for entry, want := range map[string][]Request{
		"3000":              {to(Loopback, 3000, 3000, 3000)},
		"8080:80/tcp":       {to(Loopback, 80, 8080, 8080)},
		"0:80":              {to(Loopback, 80, 0, 0)},
		"127.0.0.1:8080:80": {to(Loopback, 80, 8080, 8080)},
		"[::1]:8080:80":     {to("::1", 80, 8080, 8080)},
		"8000-8005:80":      {to(Loopback, 80, 8000, 8005)},
		"3000-3001":         {to(Loopback, 3000, 3000, 3000), to(Loopback, 3001, 3001, 3001)},
	} {
		got, err := Parse(entry)
		require.NoError(t, err, entry)
		assert.Equal(t, want, got, entry)
	}
	for _, entry := range []string{"", "0", "web", "70000", "53/udp", "5-3", "1-2:1-3", "example.test:80:80"} {
		_, err := Parse(entry)
		assert.Error(t, err, entry)
	}
}

func TestParseKeepsBothNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, inner := rapid.Uint16().Draw(t, "host"), rapid.Uint16Min(1).Draw(t, "inner")
		got, err := Parse(fmt.Sprintf("%d:%d", host, inner))
		require.NoError(t, err)
		assert.Equal(t, []Request{{wire.Port{Address: Loopback, Port: inner}, Range{host, host}}}, got)
	})
}

// newForwarder leads every port to a peer that sends the port's number, and stays connected.
func newForwarder(t *testing.T) *Forwarder {
	f := &Forwarder{Dial: func(port wire.Port) (io.ReadWriteCloser, error) {
		ours, theirs := net.Pipe()
		go fmt.Fprintln(theirs, port.Port)
		return ours, nil
	}}
	t.Cleanup(f.Close)
	return f
}

func request(t *testing.T, format string, args ...any) Request {
	requests, err := Parse(fmt.Sprintf(format, args...))
	require.NoError(t, err)
	return requests[0]
}

func TestRemoveClosesOpenConnections(t *testing.T) {
	f := newForwarder(t)
	added, err := f.Add(request(t, "0:80"))
	require.NoError(t, err)
	conn, err := net.Dial("tcp", added[0].Host())
	require.NoError(t, err)
	defer conn.Close()
	var answer int
	_, err = fmt.Fscanln(conn, &answer)
	require.NoError(t, err)
	assert.Equal(t, 80, answer)

	removed, err := f.Remove(Range{1, 65535})
	require.NoError(t, err)
	assert.Equal(t, added, removed)
	_, err = conn.Read(make([]byte, 1))
	require.Error(t, err)
	_, err = f.Remove(Range{1, 65535})
	assert.ErrorContains(t, err, "not forwarded")
}

func TestAddIsAllOrNothingAndRepeatable(t *testing.T) {
	other, f := newForwarder(t), newForwarder(t)
	taken, err := other.Add(request(t, "0:80"))
	require.NoError(t, err)
	kept, err := f.Add(request(t, "0:81"))
	require.NoError(t, err)

	_, err = f.Add(request(t, "0:81"), request(t, "0:82"), request(t, "%d:83", taken[0].HostPort))
	require.ErrorContains(t, err, "is taken")
	assert.Equal(t, kept, f.List())

	_, err = f.Add(request(t, "%d:84", kept[0].HostPort))
	require.ErrorContains(t, err, "forwarded already")
	_, err = f.Add(make([]Request, Max+1)...)
	assert.ErrorContains(t, err, "at most")
}
