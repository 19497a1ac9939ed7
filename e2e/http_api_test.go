package e2e

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

//go:embed testdata/e2b_sdk.mjs
var e2bScript string

func TestE2BSDKsWorkUnmodified(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets)
	t.Cleanup(func() { p.Agentbox("engine", "stop").OK() })
	p.Write("package.json", "{}")
	p.Write("sdk.mjs", e2bScript)
	p.HostSh("npm install --no-audit --no-fund --no-package-lock --ignore-scripts e2b@2.52.0 @e2b/code-interpreter@2.8.0").OK()
	assert.Contains(t, p.HostSh(`eval "$(agentbox engine env)"; node --test-reporter=tap sdk.mjs`).OK(), "# pass 12\n")
}

// apiClient calls the /v1 API, as engine.json describes it.
type apiClient struct {
	t           *testing.T
	base, token string
}

func startAPI(t *testing.T, p *harness.Project, flags ...string) apiClient {
	t.Cleanup(func() { p.Agentbox("engine", "stop").OK() })
	p.Agentbox(append([]string{"engine", "env"}, flags...)...).OK()
	var record struct {
		Host, Token string
		Port        int
	}
	require.NoError(t, json.Unmarshal([]byte(p.Read("~/.agentbox/engine.json")), &record))
	return apiClient{t, fmt.Sprintf("http://%s:%d", record.Host, record.Port), record.Token}
}

// open takes a route such as "GET /v1/health", and headers as name and value in turn.
func (c apiClient) open(route, body string, headers ...string) (int, io.Reader) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	c.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

func (c apiClient) text(status int, route, body string, headers ...string) string {
	c.t.Helper()
	got, reader := c.open(route, body, headers...)
	reply, err := io.ReadAll(reader)
	require.NoError(c.t, err)
	require.Equal(c.t, status, got, "%s: %s", route, reply)
	return string(reply)
}

func (c apiClient) json(status int, route, body string) (reply map[string]any) {
	c.t.Helper()
	require.NoError(c.t, json.Unmarshal([]byte(c.text(status, route, body)), &reply))
	return reply
}

func TestEngineAdmitsOnlyItsUsersPrograms(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	assert.Equal(t, 1, p.Agentbox("engine", "status").Status)
	api := startAPI(t, p)
	info, err := os.Stat(p.Path("~/.agentbox/engine.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Contains(t, p.Agentbox("engine", "status").OK(), api.base)
	p.Agentbox("engine", "serve").Fails("running already")

	assert.Equal(t, "abx-engine/1", api.json(200, "GET /v1/health", "")["protocol"])
	for _, route := range []string{"GET /v1/health", "GET /v1/sandboxes/x/terminal", "GET /v2/sandboxes", "GET /health", "GET /files?path=x", "POST /process.Process/Start", "POST /execute", "GET /contexts", "GET /"} {
		api.text(401, route, "", "Authorization", "Bearer wrong")
	}
	api.text(401, "GET /v1/health", "", "Origin", "http://localhost")
	api.text(401, "GET /v1/health", "", "Host", "example.com")
	api.text(404, "GET /v1/absent", "")
	api.text(400, "POST /v1/sandboxes", `{"timeout": "long"}`)
	api.text(404, "POST /v1/sandboxes", `{"connection": {"provider": "absent"}}`)
	api.text(413, "POST /v1/sandboxes", strings.Repeat(" ", 4<<20+1))

	api.text(200, "POST /v1/shutdown", "")
	p.Agentbox("engine", "stop").OK()
	assert.Contains(t, p.Agentbox("engine", "serve", "--idle-timeout", "0.05").Stderr, api.base, "it ends by itself, and had the same port")
	assert.False(t, p.Exists("~/.agentbox/engine.json"))
}

func TestEngineAPI(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets)
	api := startAPI(t, p)
	id := api.json(201, "POST /v1/sandboxes", `{"envs": {"MODE": "test"}}`)["sandbox_id"].(string)
	box := api
	box.base += "/v1/sandboxes/" + id

	result := box.json(200, "POST /commands/run", `{"cmd": "echo $MODE $A; echo no >&2; exit 3", "env": {"A": "b"}}`)
	assert.Equal(t, []any{"test b\n", "no\n", 3.0}, []any{result["stdout"], result["stderr"], result["exit_code"]})
	assert.Contains(t, box.text(200, "POST /commands/run", `{"cmd": "absent"}`), `"exit_code":127`)
	assert.Equal(t, "$MODE\n", box.json(200, "POST /commands/run", `{"cmd": "echo $MODE", "shell": false}`)["stdout"])
	assert.Contains(t, box.text(500, "POST /commands/run", `{"cmd": "sleep 600", "timeout": 0.05}`), "E3001")

	_, stream := box.open("POST /commands/stream", `{"cmd": "cat", "args": []}`)
	pid := box.json(200, "GET /processes", "")["processes"].([]any)[0].(map[string]any)["pid"]
	box.text(200, fmt.Sprint("POST /processes/", pid, "/stdin"), `{"data": "typed", "close": true}`)
	events, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Regexp(t, `^data: {"data":"typed",.*"stdout"}\n\ndata: {"exit_code":0,.*"exit"}\n\nevent: end\n`, string(events))
	box.text(404, fmt.Sprint("DELETE /processes/", pid), "")

	box.text(200, "POST /files/mkdir", `{"path": "/work"}`)
	_, changes := box.open("GET /files/watch?path=/work", "")
	box.text(200, "PUT /files/content?path=/work/a", "\x00\xff")
	change, err := bufio.NewReader(changes).ReadString('\n')
	require.NoError(t, err)
	assert.Regexp(t, `"path":"/work/a".*"created"`, change)
	box.text(200, "POST /files/move", `{"source": "/work/a", "destination": "/work/b"}`)
	assert.Contains(t, box.text(200, "GET /files/list?path=/work", ""), `"path":"/work/b","size":2,"type":"file"`)
	assert.Equal(t, false, box.json(200, "GET /files/exists?path=/work/a", "")["exists"])
	assert.Contains(t, box.text(404, "GET /files/content?path=/work/a", ""), "E4001")
	assertAPITerminal(t, box)
	assertAPISignalsAndContexts(t, box)
	assert.Contains(t, api.text(200, "GET /v1/providers", ""), `"docker"`)
	box.text(200, "POST /timeout", `{"timeout": 900}`)
	assert.Equal(t, "directory", box.json(200, "GET /files/info?path=/etc/skel", "")["type"])
	box.text(200, "DELETE /files?path=/etc/skel", "")
	box.text(404, "GET /files/info?path=/etc/skel", "")

	box.text(200, "POST /code/run", `{"code": "x = 20"}`)
	p.Agentbox("engine", "stop").OK()
	assert.Equal(t, api, startAPI(t, p), "a restart keeps the port and the token")
	assert.Equal(t, "\x00\xff", box.text(200, "GET /files/content?path=/work/b", ""))
	assert.Equal(t, "42", box.json(200, "POST /code/run", `{"code": "x + 22"}`)["text"])

	box.text(200, "POST /pause", "")
	box.text(200, "POST /resume", "")
	box.text(200, "POST /commands/run", `{"cmd": "true"}`)
	box.text(200, "POST /pause", "")
	box.text(409, "POST /commands/run", `{"cmd": "true"}`)
	assert.Contains(t, api.text(200, "GET /v1/sandboxes?status=paused", ""), id)
	assert.Equal(t, "running", box.json(200, "POST /connect", "")["status"])
	box.text(200, "DELETE ", "")
	box.text(200, "DELETE ", "")
	assert.Equal(t, false, box.json(200, "GET /running", "")["running"])
	assert.Contains(t, box.text(404, "GET ", ""), "SandboxNotFoundError")
	harness.Eventually(t, "the engine drops its connection", func() bool { return api.json(200, "GET /v1/health", "")["sessions"] == 0.0 })
}

func assertAPISignalsAndContexts(t *testing.T, box apiClient) {
	_, stream := box.open("POST /commands/stream", `{"cmd": "sleep", "args": ["600"]}`)
	for _, listed := range box.json(200, "GET /processes", "")["processes"].([]any) {
		if process := listed.(map[string]any); process["command"] == "sleep 600" {
			box.text(200, fmt.Sprint("POST /processes/", process["pid"], "/signal"), `{"signal": 15}`)
		}
	}
	events, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Contains(t, string(events), `"exit_code":143`)

	id := box.json(201, "POST /code/contexts", `{"language": "javascript"}`)["context_id"].(string)
	run := func(code string) any {
		return box.json(200, "POST /code/run", fmt.Sprintf(`{"code": %q, "context_id": %q}`, code, id))["text"]
	}
	run("var kept = 1")
	assert.Equal(t, "true", run("typeof kept == 'number'"))
	box.text(200, "POST /code/contexts/"+id+"/restart", "")
	assert.Equal(t, "false", run("typeof kept == 'number'"))
	assert.Contains(t, box.text(200, "GET /code/contexts", ""), id)
	box.text(200, "DELETE /code/contexts/"+id, "")
	assert.NotContains(t, box.text(200, "GET /code/contexts", ""), id)
}

func assertAPITerminal(t *testing.T, box apiClient) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + box.token}}}
	socket, _, err := websocket.Dial(ctx, box.base+"/terminal", options) //nolint:bodyclose // Dial closes it
	require.NoError(t, err)
	require.NoError(t, socket.Write(ctx, websocket.MessageText, []byte(`{"type": "resize", "cols": 101, "rows": 33}`)))
	require.NoError(t, socket.Write(ctx, websocket.MessageBinary, []byte("stty size; exit 4\n")))
	var screen, data []byte
	for err == nil {
		_, data, err = socket.Read(ctx)
		screen = append(screen, data...)
	}
	assert.Contains(t, string(screen), "33 101")
	assert.ErrorContains(t, err, "exit status 4")
}
