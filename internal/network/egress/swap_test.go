package egress

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
)

const realKey = "sk-ant-api03-the-real-value"

// dump answers with all that the server received, as a type that the gateway does not search.
func dump(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	body, _ := io.ReadAll(r.Body)
	user, password, _ := r.BasicAuth()
	fmt.Fprintf(w, "%s %s %s %v %s:%s %s", r.Proto, r.Host, r.RequestURI, r.Header, user, password, body)
}

func withKey(t *testing.T, handler http.HandlerFunc) (w *world, placeholder string) {
	t.Helper()
	w = newWorld(t, Config{Network: settings.Network{Mode: settings.Public}})
	w.serveTLS(publicAddr+":443", handler)
	w.serveTLS(publicAddr+":8443", handler)
	w.serve(publicAddr+":80", handler)
	return w, w.admit("BOT_KEY=" + realKey)["BOT_KEY"]
}

func http1(client *http.Client) *http.Client {
	client.Transport.(*http.Transport).ForceAttemptHTTP2 = false
	return client
}

func TestValueReplacesPlaceholderOnlyInAuthenticationHeaders(t *testing.T) {
	w, key := withKey(t, dump)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+key))
	for proto, client := range map[int]*http.Client{1: http1(w.client()), 2: w.client()} {
		send := func(method, path, body string, headers ...string) string {
			got := w.send(client, method, "https://api.bot.test"+path, body, headers...)
			assert.Equal(t, proto, got.proto)
			return got.body
		}
		assert.Contains(t, send("GET", "/", "", "X-Api-Key: "+key), "X-Api-Key:["+realKey+"]")
		assert.Contains(t, send("GET", "/", "", "Authorization: Bearer "+key), "[Bearer "+realKey+"]")
		assert.Contains(t, send("GET", "/", "", "Authorization: "+basic), "x-access-token:"+realKey)
		assert.Contains(t, send("GET", "/", "", "Authorization: Bearer own"), "[Bearer own]")

		// On the same connection, each request is judged by itself.
		assert.NotContains(t, send("POST", "/"+key+"?key="+key, key, "User-Agent: "+key, "Cookie: k="+key), realKey)
		assert.NotContains(t, send("GET", "/", "", "X-Api-Key: "+key, "Host: other.test"), realKey)
		assert.NotContains(t, send("GET", "/", "", "X-Api-Key: "+key, "Host: api.bot.test:8443"), realKey)
		assert.NotContains(t, send("TRACE", "/", "", "X-Api-Key: "+key), realKey)
	}
}

func TestValueGoesOnlyToItsHosts(t *testing.T) {
	w, key := withKey(t, dump)
	w.admit("OTHER_KEY=another-value")
	for _, url := range []string{"https://site.test", "https://api.other.test", "http://api.bot.test", "https://api.bot.test:8443"} {
		assert.Contains(t, w.get(url, "X-Api-Key: "+key).body, key, url)
		assert.Contains(t, w.get(url, "X-Api-Key: "+key, "Host: api.bot.test").body, key, url)
	}
	assert.Equal(t, "upstream", w.get("https://site.test").issuer, "TLS to other hosts is not ended")

	conn := w.connect("api.bot.test", 443)
	w.serve(publicAddr+":443", dump)
	fmt.Fprintf(conn, "GET / HTTP/1.0\r\nHost: api.bot.test:443\r\nX-Api-Key: %s\r\n\r\n", key)
	assert.Contains(t, greeting(t, conn), key, "clear text on the TLS port")
}

func TestUpstreamCertificateIsVerified(t *testing.T) {
	w, key := withKey(t, dump)
	stranger, err := newAuthority()
	require.NoError(t, err)
	w.serveSigned(publicAddr+":443", stranger, func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") })
	got := w.get("https://api.bot.test", "X-Api-Key: "+key)
	assert.Equal(t, http.StatusBadGateway, got.status)
	assert.Contains(t, got.body, "certificate")
}

func TestResponsesStream(t *testing.T) {
	seen := make(chan struct{})
	w, key := withKey(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-seen
		panic(http.ErrAbortHandler)
	})
	for _, client := range []*http.Client{http1(w.client()), w.client()} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://api.bot.test", nil)
		require.NoError(t, err)
		request.Header.Set("X-Api-Key", key)
		response, err := client.Do(request)
		require.NoError(t, err)
		line, err := bufio.NewReader(response.Body).ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, "first\n", line)
		seen <- struct{}{}
		_, err = io.ReadAll(response.Body)
		require.Error(t, err, "a broken response does not look complete")
		_ = response.Body.Close()
	}
}

func TestWebSocket(t *testing.T) {
	w, key := withKey(t, func(w http.ResponseWriter, r *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil && r.Header.Get("Authorization") == "Bearer "+realKey {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			echo(conn)
		}
	})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://api.bot.test", nil)
	require.NoError(t, err)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Authorization": {"Bearer " + key}}
	response, err := w.client().Transport.RoundTrip(request)
	require.NoError(t, err)
	require.Equal(t, http.StatusSwitchingProtocols, response.StatusCode)
	fmt.Fprintln(response.Body.(io.Writer), "frame")
	line, err := bufio.NewReader(response.Body).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "frame\n", line)
	_ = response.Body.Close() // the gateway may have closed first
	assert.Positive(t, w.logged(1)[0].Received)
}

func TestBaseURLs(t *testing.T) {
	w := newWorld(t, Config{})
	w.serve("127.0.0.1:9000", dump)
	w.serve("10.0.0.5:8000", dump)
	w.serveTLS(publicAddr+":443", dump)
	w.resolve("gpu.lan", "10.0.0.5")

	for _, url := range []string{"http://127.0.0.1:9000/v1", "http://localhost:9000", "http://gpu.lan:8000", "https://llm.test"} {
		value := "value for " + url
		env := w.admit("BOT_URL="+url, "BOT_KEY="+value+"\r\n", "OTHER_KEY=another-value")
		assert.Equal(t, url, env["BOT_URL"])
		body := w.get(url, "X-Api-Key: "+env["BOT_KEY"], "Authorization: "+env["OTHER_KEY"]).body
		assert.Contains(t, body, "["+value+"]")
		assert.NotContains(t, body, "another-value")
	}
	assert.Equal(t, []uint16{9000}, w.policy.hostPorts())

	withLogin := w.admit("BOT_URL=https://me:hunter2@llm.test")["BOT_URL"]
	assert.NotContains(t, withLogin, "hunter2")
	assert.Contains(t, w.get(withLogin).body, "me:hunter2")

	_, err := w.Admit([]string{"BOT_URL=llm.test"}, testAgents)
	require.ErrorContains(t, err, "BOT_URL: its value is not a URL")
}

func TestSessionVariables(t *testing.T) {
	w := newWorld(t, Config{Secrets: map[string][]string{"TOKEN": {"git.test"}, "UNSET": {"git.test"}, "BROKEN": {"git.test"}}})
	host := []string{"BOT_KEY=" + realKey, "TOKEN=ghp_real", "BOT_MODEL=big", "GH_TOKEN=ghp_unlisted", "AWS_SECRET=x", "BROKEN=a\nb"}
	grant, err := w.Admit(host, testAgents)
	require.NoError(t, err)
	assert.Regexp(t, `^BOT_KEY=sk-ant-api03-agentbox[0-9a-f]{32} BOT_MODEL=big TOKEN=ghp_agentbox[0-9a-f]{32}$`, strings.Join(grant.Env, " "))
	assert.Regexp(t, `^BROKEN is left out.*\nUNSET is listed[^\n]*$`, strings.Join(grant.Notices, "\n"))

	key := parseEnvironment(grant.Env)["BOT_KEY"]
	assert.Equal(t, key, newWorld(t, w.config).admit(host...)["BOT_KEY"], "the same in the next sandbox")
	assert.NotEqual(t, key, newWorld(t, Config{Project: w.config.Project}).admit(host...)["BOT_KEY"], "not derived from the value alone")
	assert.NotEqual(t, key, w.admit("BOT_KEY=" + realKey + "2")["BOT_KEY"])
}

func TestSecretFromCommand(t *testing.T) {
	w := newWorld(t, Config{Secrets: map[string][]string{"TOKEN": {"git.test"}, "FAILS": {"git.test"}}})
	w.serveTLS(publicAddr+":443", dump)
	runs := w.config.State.Path("runs")
	require.NoError(t, os.WriteFile(w.config.State.Config(), fmt.Appendf(nil, `secrets:
  TOKEN: {command: "echo run >> %s; echo from-command | cat"}
  FAILS: {command: "echo not logged in >&2; exit 3"}
  UNLISTED: {command: "echo no"}
`, runs), 0o600))
	planted := w.config.Project.Root + "/cat"
	require.NoError(t, os.WriteFile(planted, []byte("#!/bin/sh\necho planted"), 0o700)) //nolint:gosec // It must be able to run.

	env := w.admit("PATH=" + w.config.Project.Root + ":/usr/bin:/bin")
	assert.NotContains(t, env, "UNLISTED")
	assert.NoFileExists(t, runs, "it runs only when needed")
	for range 2 {
		assert.Contains(t, w.get("https://git.test", "Authorization: "+env["TOKEN"]).body, "[from-command]")
	}
	text, err := os.ReadFile(runs)
	require.NoError(t, err)
	assert.Equal(t, "run\n", string(text))

	got := w.get("https://git.test", "Authorization: "+env["FAILS"])
	assert.Equal(t, http.StatusBadGateway, got.status)
	assert.NotContains(t, got.body, "not logged in")
	assert.Equal(t, []string{"the command for FAILS in config.yml failed: exit status 3: not logged in"}, w.Notices(time.Time{}))

	assert.Contains(t, w.get("https://git.test", "Authorization: "+w.admit("TOKEN=from-shell")["TOKEN"]).body, "[from-shell]")
}
