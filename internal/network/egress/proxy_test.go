package egress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// describingProxy answers with what it was asked, for a tunnel in the same packet as its reply.
func describingProxy(w http.ResponseWriter, r *http.Request) {
	asked := fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.Header.Get("Proxy-Authorization"))
	if r.Method != http.MethodConnect {
		fmt.Fprint(w, asked)
	} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n"+asked)
		_ = conn.Close()
	}
}

func behindProxy(t *testing.T, environ ...string) *world {
	t.Helper()
	w := newWorld(t, Config{Network: settings.Network{Mode: settings.Public, Allow: []string{"wiki.corp"}, HostPorts: []uint16{9000}}, Environ: environ})
	w.serve("proxy.test:3128", describingProxy)
	return w
}

func greeting(t *testing.T, conn net.Conn) string {
	t.Helper()
	text, err := io.ReadAll(conn)
	require.NoError(t, err)
	return string(text)
}

func TestUsersProxy(t *testing.T) {
	w := behindProxy(t, "https_proxy=http://me:p%40ss@proxy.test:3128", "HTTP_PROXY=proxy.test:3128", "NO_PROXY=.direct.test")
	w.resolve("outside.test")
	assert.Equal(t, "CONNECT outside.test:443 Basic bWU6cEBzcw==", greeting(t, w.connect("outside.test", 443)))
	assert.Equal(t, "GET http://outside.test/a?b;c ", w.get("http://outside.test/a?b;c").body)
	assert.Equal(t, "GET http://outside.test:80/ ", w.get("http://outside.test/", "Host: inside.test").body, "Host does not steer the proxy")

	w.serve(publicAddr+":80", hello)
	w.serve("127.0.0.1:9000", hello)
	assert.Equal(t, "hello", w.get("http://a.direct.test").body)
	assert.Equal(t, "hello", w.get("http://localhost:9000").body)
}

func TestProxyDoesNotLiftTheAddressRules(t *testing.T) {
	w := behindProxy(t, "HTTPS_PROXY=http://proxy.test:3128")
	w.resolve("partly.test", publicAddr, "10.0.0.1")
	w.resolve("metadata.test", "169.254.169.254")
	for _, name := range []string{"intranet", "db.corp", "wiki.corp", "a.localhost", "metadata.google.internal"} {
		w.resolve(name)
	}
	for _, host := range []string{"partly.test", "metadata.test", "10.0.0.1", "intranet", "db.corp", "a.localhost", "metadata.google.internal"} {
		assert.Equal(t, http.StatusForbidden, w.get("https://"+host).status, host)
	}
	_, dialled := w.traffic()
	assert.Empty(t, dialled)
	assert.Contains(t, greeting(t, w.connect("wiki.corp", 443)), "CONNECT wiki.corp:443")
}

func TestProxyRefusalIsExplainedWithoutItsPassword(t *testing.T) {
	w := behindProxy(t, "HTTPS_PROXY=http://me:hunter2@strict.test:3128")
	w.serve("strict.test:3128", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) })
	body := w.get("https://site.test").body
	assert.Contains(t, body, "407 Proxy Authentication Required")
	assert.NotContains(t, body, "hunter2")

	_, err := New(Config{State: state.Dir(t.TempDir()), Environ: []string{"HTTPS_PROXY=http://me:hun ter2@proxy"}})
	require.ErrorContains(t, err, "HTTPS_PROXY is not")
	assert.NotContains(t, err.Error(), "ter2")
}

func TestSOCKSProxy(t *testing.T) {
	w := behindProxy(t, "ALL_PROXY=socks5h://socks.test")
	w.serveTCP("socks.test:1080", func(conn net.Conn) {
		request := make([]byte, 5+len("site.test")+2)
		_, _ = io.ReadFull(conn, request[:3])
		_, _ = conn.Write([]byte{5, 0})
		_, _ = io.ReadFull(conn, request)
		_, _ = conn.Write(append([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}, request[5:len(request)-2]...))
	})
	assert.Equal(t, "site.test", greeting(t, w.connect("site.test", 22)))
}
