package egress

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

func allowing(hosts ...string) Config { return Config{Network: settings.Network{Allow: hosts}} }

func roundTrip(t *testing.T, conn net.Conn) {
	t.Helper()
	_, err := conn.Write([]byte("x"))
	require.NoError(t, err)
	_, err = io.ReadFull(conn, make([]byte, 1))
	require.NoError(t, err)
}

func TestAllowedConnectionIsCopiedUntouched(t *testing.T) {
	w := newWorld(t, allowing("db.test:5432", "site.test"))
	w.serveTCP(publicAddr+":5432", func(conn net.Conn) {
		fmt.Fprint(conn, "server first, ")
		request, _ := io.ReadAll(conn)
		fmt.Fprintf(conn, "then %s", request)
	})
	conn := w.connect("DB.test.", 5432)
	fmt.Fprint(conn, "query")
	require.NoError(t, conn.CloseWrite())
	answer, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "server first, then query", string(answer))

	entry := w.logged(1)[0]
	assert.Equal(t, []any{"db.test", uint16(5432), netlog.Allowed, int64(5), int64(24)},
		[]any{entry.Host, entry.Port, entry.Result, entry.Sent, entry.Received})

	w.serveTLS(publicAddr+":443", hello)
	assert.Equal(t, "upstream", w.get("https://site.test/").issuer, "TLS ends at the server")
}

func TestRefusedNameIsExplainedAndNeverResolved(t *testing.T) {
	w := newWorld(t, allowing("site.test"))
	start := time.Now()
	for url, fix := range map[string]string{
		"http://other.test/":      "agentbox net allow other.test\n",
		"https://other.test/":     "agentbox net allow other.test\n",
		"https://site.test:8443/": "agentbox net allow site.test:8443\n",
		"https://sub.site.test/":  "agentbox net allow sub.site.test\n",
		"http://203.0.113.7/":     "agentbox net allow 203.0.113.7\n",
		"http://localhost:8080/":  "add 8080 to x-agentbox.network.host_ports",
	} {
		got := w.get(url)
		assert.Equal(t, http.StatusForbidden, got.status, url)
		assert.Contains(t, got.body, fix, url)
	}
	_, err := io.ReadAll(w.connect("other.test", 22))
	require.Error(t, err, "a silent client sees a reset")

	looked, dialled := w.traffic()
	assert.Empty(t, looked)
	assert.Empty(t, dialled)
	notice := strings.Join(w.Notices(start), "\n")
	assert.Equal(t, 1, strings.Count(notice+"\n", "agentbox net allow other.test\n"))
	assert.Contains(t, notice, "agentbox net allow other.test:22")
	assert.Empty(t, w.Notices(time.Now()), "a later session hears nothing of it")

	w.choose(w.policy.project, netrule.Allow, "sub.site.test")
	w.choose(w.policy.project, netrule.Deny, "other.test")
	assert.NotRegexp(t, "sub.site|other", strings.Join(w.Notices(start), "\n"), "what the user has settled is not listed")
}

func TestResolvedAddressIsChecked(t *testing.T) {
	never := []string{
		"127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::", ownAddr, "::ffff:" + ownAddr, "64:ff9b::" + ownAddr,
		"169.254.169.254", "::ffff:169.254.169.254", "64:ff9b::169.254.169.254", "64:ff9b:1::7f00:1", "2002:7f00:1::", "::127.0.0.1",
		"100.100.100.200", "168.63.129.16", "fd00:ec2::254", "fe80::1", "fe80::1%eth0", "224.0.0.1", "ff02::1", "255.255.255.255",
	}
	private := []string{"10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "fd12::1", "::ffff:10.1.2.3", "64:ff9b::10.1.2.3"}
	public := []string{publicAddr, "2001:db8::1", "64:ff9b::" + publicAddr}

	w := newWorld(t, Config{Network: settings.Network{Mode: settings.Public, Allow: []string{"*.wild.test", "exact.test", "exact.wild.test"}}})
	dials := func(name, addr string) bool {
		w.resolve(name, addr)
		_, before := w.traffic()
		status := w.get("http://" + name).status
		_, after := w.traffic()
		assert.Equal(t, len(after) == len(before), status == http.StatusForbidden, "%s at %s", name, addr)
		return len(after) > len(before)
	}
	for name, mayBePrivate := range map[string]bool{"a.wild.test": false, "any.test": false, "exact.test": true, "exact.wild.test": true} {
		for _, addr := range never {
			assert.False(t, dials(name, addr), "%s at %s", name, addr)
		}
		for _, addr := range private {
			assert.Equal(t, mayBePrivate, dials(name, addr), "%s at %s", name, addr)
		}
		for _, addr := range public {
			assert.True(t, dials(name, addr), "%s at %s", name, addr)
		}
	}
}

func TestOnlyPermittedAddressesOfANameAreTried(t *testing.T) {
	w := newWorld(t, allowing("*.test", "169.254.169.254"))
	w.resolve("mixed.test", "10.0.0.1", "203.0.113.9", "127.0.0.1", publicAddr)
	w.serve(publicAddr+":80", hello)
	assert.Equal(t, "hello", w.get("http://mixed.test").body)
	assert.Equal(t, http.StatusForbidden, w.get("http://169.254.169.254").status, "not even when listed")
	_, dialled := w.traffic()
	assert.Equal(t, []string{"203.0.113.9:80", publicAddr + ":80"}, dialled)
}

func TestInvalidNamesGoNowhere(t *testing.T) {
	w := newWorld(t, Config{Network: settings.Network{Mode: settings.Public}})
	names := []string{"", "2130706433", "0x7f.1", "127.1", "0177.0.0.1", "a b", "a\r\nb", "\x1b[2J", "$(id).test", "--global", "a..b", strings.Repeat("a.", 200)}
	for _, name := range names {
		require.NoError(t, w.connect(name, 443).CloseWrite())
	}
	for _, entry := range w.logged(len(names)) {
		assert.Equal(t, []any{"(invalid)", netlog.Refused}, []any{entry.Host, entry.Result})
	}
	looked, dialled := w.traffic()
	assert.Empty(t, append(looked, dialled...))
	assert.Empty(t, w.Notices(time.Time{}))
}

func TestModeNoneLeavesOnlyHostPorts(t *testing.T) {
	w := newWorld(t, Config{
		Network:  settings.Network{Mode: settings.None, Allow: []string{"site.test"}, HostPorts: []uint16{11434}},
		Defaults: []string{"registry.test"},
	})
	w.admit("BOT_URL=http://localhost:9000")
	w.choose(w.policy.project, netrule.Allow, "chosen.test")
	for _, host := range []string{"site.test", "registry.test", "api.bot.test", "chosen.test", "localhost:9000"} {
		assert.Equal(t, http.StatusForbidden, w.get("http://"+host).status, host)
	}
	w.serve("[::1]:11434", hello)
	assert.Equal(t, "hello", w.get("http://localhost:11434").body)
}

func TestChoicesActAtOnce(t *testing.T) {
	w := newWorld(t, allowing("listed.test"))
	w.serve(publicAddr+":80", hello)
	reachable := func(host string) bool { return w.get("http://"+host).status == http.StatusOK }

	w.choose(w.policy.global, netrule.Allow, "*.site.test")
	assert.True(t, reachable("a.site.test"))
	w.choose(w.policy.global, netrule.Deny, "a.site.test")
	assert.False(t, reachable("a.site.test"), "the later choice wins")
	w.choose(w.policy.project, netrule.Allow, "a.site.test")
	assert.True(t, reachable("a.site.test"), "the project's choice wins")
	w.choose(w.policy.global, netrule.Deny, "listed.test")
	assert.False(t, reachable("listed.test"), "a choice wins over the files")

	require.NoError(t, os.WriteFile(string(w.policy.global), []byte("nonsense"), 0o600))
	assert.False(t, reachable("a.site.test"), "unreadable rules fail closed")
}

func TestDenyCutsOpenConnections(t *testing.T) {
	w := newWorld(t, allowing("a.test:7", "b.test:7"))
	w.serveTCP(publicAddr+":7", echo)
	denied, kept := w.connect("a.test", 7), w.connect("b.test", 7)
	roundTrip(t, denied)
	w.choose(w.policy.global, netrule.Deny, "a.test")
	_, err := io.ReadAll(denied)
	require.Error(t, err)
	roundTrip(t, kept)
	assert.Contains(t, w.logged(1)[0].Reason, "cut off")
}

func TestAllowedHostDoesNotOpenItsNeighbours(t *testing.T) {
	w := newWorld(t, allowing("site.test", "also.test"))
	w.serve(publicAddr+":80", hello)
	w.serveTLS(publicAddr+":443", hello)
	handshake := func(name string) error {
		config := w.client().Transport.(*http.Transport).TLSClientConfig
		config.ServerName = name
		return tls.Client(w.connect("site.test", 443), config).HandshakeContext(t.Context())
	}
	require.NoError(t, handshake("also.test"))
	require.Error(t, handshake("neighbour.test"))
	assert.Contains(t, w.logged(1)[0].Reason, "neighbour.test")

	assert.Equal(t, "hello", w.get("http://site.test", "Host: also.test").body)
	assert.Equal(t, http.StatusForbidden, w.get("http://site.test", "Host: neighbour.test").status)
}

func TestConnectionsAreBounded(t *testing.T) {
	w := newWorld(t, allowing("echo.test:7"))
	w.serveTCP(publicAddr+":7", echo)
	var last net.Conn
	for range maxConnections {
		last = w.connect("echo.test", 7)
		roundTrip(t, last)
	}
	_, err := io.ReadAll(w.connect("echo.test", 7))
	require.Error(t, err)
	assert.Contains(t, w.Notices(time.Time{})[0], "limit of 1024 open connections")
	roundTrip(t, last)
}

func TestNoticeIsShortAfterAFlood(t *testing.T) {
	w := newWorld(t, Config{})
	for i := range 2 * maxRemembered {
		_, refused := w.policy.decide(netrule.Target{Host: fmt.Sprintf("h%d.test", i), Port: 443})
		w.journal.refused(refused)
	}
	assert.Len(t, w.journal.events, maxRemembered)
	assert.Equal(t, maxListed+1, strings.Count(w.Notices(time.Time{})[0], "\n"))
}

func TestUnreachableHostIsExplained(t *testing.T) {
	w := newWorld(t, allowing("*.test"))
	w.resolve("gone.test")
	assert.Contains(t, w.get("https://gone.test").body, "no such host")
	got := w.get("https://down.test")
	assert.Equal(t, http.StatusBadGateway, got.status)
	assert.Contains(t, got.body, "connection refused")
	assert.Equal(t, netlog.Failed, w.logged(2)[1].Result)
}
