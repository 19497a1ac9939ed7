//go:build stress

package stress

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

//go:embed testdata/connections.mjs
var connectionsScript string

func echoPath(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) }

// gathering is a server that reads no request until all have come, and then answers each with its digest.
type gathering struct {
	missing  atomic.Int64
	complete atomic.Pointer[chan struct{}]
}

func (g *gathering) expect(count int) {
	complete := make(chan struct{})
	g.missing.Store(int64(count))
	g.complete.Store(&complete)
}

func (g *gathering) serve(w http.ResponseWriter, r *http.Request) {
	complete := *g.complete.Load()
	if g.missing.Add(-1) == 0 {
		close(complete)
	}
	select {
	case <-complete:
		digest := sha256.New()
		_, _ = io.Copy(digest, r.Body)
		fmt.Fprintf(w, "%x", digest.Sum(nil))
	case <-time.After(3 * time.Minute):
		fmt.Fprintf(w, "%d connections never came", g.missing.Load())
	}
}

func TestLoadOfConnections(t *testing.T) {
	const secret = "the-value-that-stays-on-the-host"
	u, count := newLoadUser(t, harness.AllPresets), size(500)
	var server gathering
	plain := harness.Serve(t, server.serve)
	p := harness.BehindProxy(t, u.Project, "", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, r.Host == "api.test", r.Header.Get("Authorization") == "Bearer "+secret, r.Host)
		server.serve(w, r)
	}).Project.WithEnv("TOKEN=" + secret).Configure(fmt.Sprintf(`
services: {agentbox: {ports: ["0:3000"]}}
x-agentbox: {network: {allow: [site.test], host_ports: [%d]}, secrets: {TOKEN: [api.test]}}`, plain.Port))
	p.Write("connections.mjs", connectionsScript)
	echo := p.Start("run", "--", "node", "connections.mjs", "3000")
	echo.Expect("listening")
	g := u.projectGauge()

	opened := 0
	for _, way := range [][2]string{{"plain", plain.URL}, {"TLS passed on", "https://site.test"}, {"TLS ended", "https://api.test"}} {
		g.assertFlat(way[0], count, func(count int) {
			opened += count
			server.expect(count)
			assert.Equal(t, fmt.Sprint(count, " right"), p.Run("node", "connections.mjs", way[1], fmt.Sprint(count)).OK())
		})
	}
	var ports []struct {
		HostPort int `json:"host_port"`
	}
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox("port", "list", "--json").OK()), &ports))
	g.assertFlat("inbound", count, func(count int) { echoOnAll(t, fmt.Sprint("127.0.0.1:", ports[0].HostPort), count) })

	echo.End().OK()
	u.WaitGone()
	logged := u.HostSh("cat ~/.agentbox/projects/*/network-log/*").OK()
	assert.Equal(t, opened, strings.Count(logged, `"result":"allowed","open":false`), "the log has every connection")
	u.Agentbox("clean", "--volumes", "--yes").OK() // the presets' caches are meant to last
	u.assertNothingLeft()
}

// echoOnAll sends the bulk only when every connection has had an answer.
func echoOnAll(t *testing.T, address string, count int) {
	conns := make([]net.Conn, count)
	atOnce(t, count, func(i int) {
		var err error
		conns[i], err = new(net.Dialer).DialContext(t.Context(), "tcp", address)
		require.NoError(t, err)
		require.NoError(t, conns[i].SetDeadline(time.Now().Add(5*time.Minute)))
		_, err = conns[i].Write([]byte{0})
		require.NoError(t, err)
		_, err = io.ReadFull(conns[i], []byte{0})
		require.NoError(t, err)
	})
	atOnce(t, count, func(i int) {
		defer conns[i].Close()
		sent := bytes.Repeat([]byte(rand.Text()), 10_000)
		go func() {
			_, _ = conns[i].Write(sent)
			_ = conns[i].(*net.TCPConn).CloseWrite()
		}()
		echoed, err := io.ReadAll(conns[i])
		require.NoError(t, err)
		assert.True(t, bytes.Equal(sent, echoed), "connection %d got %d bytes of %d, or other ones", i, len(echoed), len(sent))
	})
}
