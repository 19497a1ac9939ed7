package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves a test's own repository.
	"os/exec"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/e2e/standin"
)

const secretValue = "ghp_this-is-the-real-value"

// secretsWitness says where in the request the real value is, without repeating it.
func secretsWitness(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	_ = r.ParseForm()
	fmt.Fprintf(w, "HTTP/%d auth=%t elsewhere=%t\n", r.ProtoMajor,
		r.Header.Get("Authorization") == "Bearer "+secretValue || password == secretValue,
		strings.Contains(fmt.Sprint(r.Form, r.UserAgent()), secretValue))
}

func TestSecretStaysOnTheHost(t *testing.T) {
	t.Parallel()
	p := harness.BehindProxy(t, harness.New(t).Init(), "", secretsWitness).Project.
		WithEnv("TOKEN="+secretValue, "GH_TOKEN="+secretValue, "UNRELATED="+secretValue).
		Configure("x-agentbox: {network: {allow: [site.test]}, secrets: {TOKEN: [api.test]}}")
	p.Hold()

	assert.Equal(t, `HTTP/2 auth=true elsewhere=false
HTTP/1 auth=true elsewhere=false
HTTP/2 auth=false elsewhere=false
HTTP/2 auth=false elsewhere=false
HTTP/2 auth=false elsewhere=false
HTTP/1 auth=false elsewhere=false`, p.Sh(`bearer="Authorization: Bearer $TOKEN"
		curl -fsS -H "$bearer" -A "$TOKEN" -d "body=$TOKEN" "https://api.test/?query=$TOKEN"
		curl -fsS --http1.1 -u "me:$TOKEN" https://api.test | sed s/2/1/
		curl -fsS -H "$bearer" https://site.test
		curl -fsS -H "$bearer" -H 'Host: site.test' https://api.test
		curl -fsS -H "$bearer" -H 'Host: api.test' https://site.test
		curl -fsS -H "$bearer" http://api.test`).OK())

	issuers := p.Sh(`curl -fsS -o /dev/null -w '%{certs}' https://site.test | grep -m1 Issuer; curl -fsS -o /dev/null -w '%{certs}' https://api.test | grep -m1 Issuer`).OK()
	assert.Regexp(t, harness.CompanyCA+`\n.*agentbox sandbox CA`, issuers, "TLS is ended for the secret's host alone")

	inside := p.Agentbox("run", "--user", "root", "--", "sh", "-c",
		`env; cat /proc/*/environ /proc/*/cmdline 2> /dev/null; grep -rsh -e ghp_ -e 'PRIVATE.KEY' /etc /run /tmp /usr/local/share `+p.Home+`; true`).OK()
	assert.Regexp(t, `TOKEN=ghp_agentbox[0-9a-f]{32}`, inside)
	for _, absent := range []string{secretValue, "GH_TOKEN=", "UNRELATED", "PRIVATE KEY"} {
		assert.NotContains(t, inside, absent)
	}
	assert.NotContains(t, p.Inspect("{{json .}}")+p.Agentbox("inspect").OK(), secretValue)
	assert.Empty(t, p.HostSh("grep -rlsF "+secretValue+" ~ || true").OK(), "no file or log holds it")

	other := p.WithEnv("TOKEN=another-value").Sh(`curl -fsS -H "Authorization: Bearer $TOKEN" https://api.test`).OK()
	assert.Contains(t, other, "auth=false", "each session brings its own value")
}

func TestSecretsHostCanStreamAndSpeakWebSocket(t *testing.T) {
	t.Parallel()
	p := harness.BehindProxy(t, harness.New(t).Init(), "", func(w http.ResponseWriter, r *http.Request) {
		auth := r.Header.Get("Authorization") == "Bearer "+secretValue
		if r.URL.Path == "/events" {
			fmt.Fprintf(w, "first event, auth=%t\n", auth)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		} else if socket, err := websocket.Accept(w, r, nil); err == nil {
			defer socket.CloseNow() //nolint:errcheck // the client is gone by then
			_, message, _ := socket.Read(r.Context())
			_ = socket.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, "echo %s, auth=%t", message, auth))
			_, _, _ = socket.Read(r.Context())
		}
	}).Project.WithEnv("TOKEN=" + secretValue).Configure("x-agentbox: {secrets: {TOKEN: [api.test]}}")

	p.Start("run", "--", "sh", "-c", `curl -fsSN -H "Authorization: Bearer $TOKEN" https://api.test/events`).Expect("first event, auth=true")

	socket := p.Start("run", "--", "sh", "-c", `{ printf '%s\r\n' 'GET / HTTP/1.1' 'Host: api.test' "Authorization: Bearer $TOKEN" \
		'Connection: Upgrade' 'Upgrade: websocket' 'Sec-WebSocket-Version: 13' 'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==' ''; cat; } |
		openssl s_client -quiet -verify_return_error -connect api.test:443`)
	socket.Expect("101 Switching Protocols")
	const textFrameWithAZeroMask = "\x81\x82\x00\x00\x00\x00"
	socket.Send(textFrameWithAZeroMask + "hi")
	socket.Expect("echo hi, auth=true")
}

func TestSecretForAPortOfTheHost(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, secretsWitness)
	p := harness.New(t).Init().WithEnv("TOKEN=" + secretValue).Configure("x-agentbox: {secrets: {TOKEN: ['" + server.URL + "']}}")
	assert.Contains(t, p.Sh(`curl -fsS -H "Authorization: Bearer $TOKEN" `+server.URL).OK(), "auth=true")
	assert.Contains(t, p.WithEnv("TOKEN").Run("true").Stderr, "TOKEN is listed under x-agentbox.secrets and has no value")
}

func TestSecretLetsGitPushToGitHub(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Git("init", "--bare", p.Path("~/github/me/repo.git"))
	p.Git("remote", "add", "origin", "git@github.com:me/repo.git")
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + p.Path("~/github"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me", "GIT_CONFIG_GLOBAL=" + p.Path("~/github/config"),
	}}
	p.Write("~/github/config", "[safe]\ndirectory = *\n")
	p = harness.BehindProxy(t, p, "secrets: {GH_TOKEN: {command: echo "+secretValue+"}}", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != secretValue {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}).Project

	p.Run("git", "push", "origin", "main").Fails("GH_TOKEN: [github.com, api.github.com]", ".agentbox/local.yml")

	p.Configure("x-agentbox: {secrets: {GH_TOKEN: [github.com, api.github.com]}}")
	p.Sh("git commit --allow-empty -qm inside; git push -q origin main; git ls-remote ssh://git@github.com/me/repo.git").OK()
	assert.Equal(t, "inside", p.Git("-C", p.Path("~/github/me/repo.git"), "log", "-1", "--format=%s", "main"))
	assert.Equal(t, "git@github.com:me/repo.git", p.Git("remote", "get-url", "origin"))
}

// With no base URL an agent calls its maker over TLS, and must accept the sandbox's authority.
func TestSecretReachesARealAgentsMaker(t *testing.T) {
	t.Parallel()
	for variable, command := range map[string][]string{
		"ANTHROPIC_API_KEY": {"claude", "-p", "go", "--dangerously-skip-permissions"},
		"OPENAI_API_KEY":    {"codex", "exec", "go"},
	} {
		t.Run(command[0], func(t *testing.T) {
			t.Parallel()
			model := &standin.Model{Command: "env > seen.txt"}
			p := withRealAgent(t, harness.New(t).GitInit().Init(), command[0])
			p = harness.BehindProxy(t, p, "", model.ServeHTTP).Project.WithEnv(variable + "=" + secretValue)

			assert.Contains(t, p.Run(command...).OK(), standin.Reply)
			assert.True(t, model.Saw(secretValue))
			assert.NotContains(t, p.Read("seen.txt"), secretValue)
		})
	}
}
