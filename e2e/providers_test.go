package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func withExampleProvider(t *testing.T, p *harness.Project) *harness.Project {
	for _, name := range []string{"abx-provider.toml", "provider.py"} {
		content, err := os.ReadFile(filepath.Join("..", "docs", "providers", "example", name))
		require.NoError(t, err)
		p.Write("example/"+name, string(content))
	}
	p.Agentbox("provider", "install", "./example", "--yes").OK()
	return p
}

func TestAFlagAPrefixOrTheDefaultChoosesTheProvider(t *testing.T) {
	t.Parallel()
	p := withExampleProvider(t, harness.New(t))
	onDocker := createProgramBox(p, "-T", "debian:13-slim").id
	onPlugin := p.Agentbox("--provider", "example", "sandbox", "create").OK()
	bare, hasPrefix := strings.CutPrefix(onPlugin, "example:")
	require.True(t, hasPrefix, onPlugin)

	assert.Equal(t, "hi", p.Agentbox("sandbox", "exec", onPlugin, "--", "echo", "hi").OK())
	assert.Contains(t, p.WithEnv("AGENTBOX_PROVIDER=example").Agentbox("sandbox", "info", bare, "--json").OK(), `"provider": "example"`)
	p.Agentbox("sandbox", "info", bare).Fails("no sandbox")
	p.Agentbox("sandbox", "info", "absent:"+bare).Fails("agentbox provider list")
	p.Agentbox("sandbox", "pause", onPlugin).Fails("sandbox.pause is unsupported by the provider example")
	p.Agentbox("sandbox", "process", "signal", onPlugin, "2147483647").Fails("process.manage is unsupported by the provider example")
	assert.NotContains(t, p.Agentbox("sandbox", "capabilities", onPlugin).OK(), "pty")
	assert.Contains(t, p.Agentbox("sandbox", "system", "info", onPlugin).OK(), "Arch:")
	p.Agentbox("sandbox", "create", "--provider", "example", "--opt", "max_sandboxes=1").Fails()
	assert.Equal(t, 2, p.Agentbox("sandbox", "info", onPlugin, "--provider", "docker", "--opt", "context=default").Status)
	assert.Equal(t, 4, p.Agentbox("provider", "default", "absent").Status)

	p.Agentbox("provider", "default", "example").OK()
	assert.Equal(t, []string{onPlugin}, liveSandboxes(p))
	assert.Equal(t, onPlugin+"\ndocker:"+onDocker, p.Agentbox("sandbox", "list", "--all-providers", "-q").OK())
	assert.Equal(t, "root", p.Agentbox("sandbox", "exec", "docker:"+onDocker, "--", "whoami").OK())
	p.Agentbox("sandbox", "exec", onDocker, "--provider", "example", "--", "true").Fails("no sandbox")
	p.Agentbox("sandbox", "exec", onDocker, "--", "true").Fails("name it docker:" + onDocker)
	p.WithEnv("AGENTBOX_PROVIDER=docker").Agentbox("sandbox", "exec", onDocker, "--", "true").OK()
	assert.Contains(t, p.Agentbox("sandbox", "capabilities", "docker:"+onDocker).OK(), "templates.build")

	api := startAPI(t, p)
	assert.Equal(t, "example", api.json(200, "GET /v1/sandboxes/"+bare, "")["provider"])
	assert.Equal(t, "root\n", api.json(200, "POST /v1/sandboxes/docker:"+onDocker+"/commands/run", `{"cmd": "whoami"}`)["stdout"])
	assert.Contains(t, api.text(200, "GET /v1/sandboxes", "", connection(`{"provider": "docker"}`)...), onDocker)
	api.text(200, "POST /v1/sandboxes/"+bare+"/connect", "")
	api.text(501, "POST /v1/sandboxes/"+bare+"/pause", "")
	p.Agentbox("engine", "env", "--provider", "docker").Fails("running already, for the provider example")

	mcp := connectMCP(t, p, mcpObject{"command": harness.Binary(t), "args": []string{"mcp", "start"}})
	mcp.ok("write_file", mcpObject{"path": "note", "content": "x"})
	assert.Len(t, liveSandboxes(p), 2)
	assert.Equal(t, "root\n", mcp.ok("run_command", mcpObject{"command": "whoami", "sandbox_id": "docker:" + onDocker})["stdout"])
	assert.Contains(t, mcp.fails("run_code", mcpObject{"code": "1"})["error"], "[E8004]")
	assert.Regexp(t, `\[E8002\] .*command`, mcp.fails("run_command", mcpObject{"command": 1})["error"])
	mcp.close()

	p.Agentbox("sandbox", "kill", "--all").OK()
	assert.Equal(t, "docker:"+onDocker, p.Agentbox("sandbox", "list", "--all-providers", "-q").OK())
}

func connection(text string) []string {
	return []string{"X-Abx-Connection", base64.RawURLEncoding.EncodeToString([]byte(text))}
}

// refusingService answers every request with an error that quotes all its headers, and keeps them.
func refusingService(t *testing.T) (url string, heard func() string) {
	var mutex sync.Mutex
	var headers string
	server := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		headers += fmt.Sprint(r.Header)
		w.WriteHeader(http.StatusUnauthorized)
		_ = json.NewEncoder(w).Encode(map[string]any{"code": http.StatusUnauthorized, "message": fmt.Sprint(r.Header)})
	})
	return server.URL, func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return headers
	}
}

func TestAProvidersKeyGoesOnlyToThatProvider(t *testing.T) {
	t.Parallel()
	const key = "e2b_5ec2e75ec2e7"
	p := harness.New(t)
	own, ownHeard := refusingService(t)
	other, otherHeard := refusingService(t)
	p.Agentbox("provider", "config", "e2b", "set", "base_url", own).OK()
	p.Agentbox("provider", "config", "cubesandbox", "set", "base_url", other).OK()
	assert.Equal(t, 3, p.Agentbox("sandbox", "list", "--provider", "e2b").Status)
	p.Agentbox("sandbox", "list", "--provider", "e2b", "--opt", "api_key="+key).Fails("is a secret")
	p.WithStdin(key+"\r\n").Agentbox("provider", "config", "e2b", "set", "api_key").OK()

	info, err := os.Stat(p.Path("~/.agentbox/provider-secrets.yml"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.NotContains(t, p.Read("~/.agentbox/config.yml"), key)
	assert.Equal(t, key, p.Agentbox("provider", "config", "e2b", "get", "api_key").OK())

	everywhere := p.WithEnv("E2B_API_KEY="+key).Agentbox("sandbox", "list", "--all-providers", "--verbose")
	everywhere.OK()
	assert.Contains(t, everywhere.Stderr, "left out e2b")
	assert.Contains(t, everywhere.Stderr, "left out cubesandbox")
	doctor := p.Agentbox("provider", "doctor", "e2b", "--json")
	assert.Regexp(t, `"check": "config",\s+"status": "fail"`, doctor.Stdout)
	api := startAPI(t, p)
	shown := fmt.Sprint(everywhere, doctor, p.Agentbox("provider", "config", "e2b", "--json"), p.Agentbox("sandbox", "create", "--provider", "e2b", "--verbose"),
		api.text(401, "GET /v1/sandboxes", "", connection(`{"provider": "e2b"}`)...),
		api.text(401, "GET /v1/sandboxes", "", connection(`{"provider": "e2b", "api_url": "`+other+`"}`)...),
		api.text(200, "GET /v1/providers", ""), p.Read("~/.agentbox/engine.log"))

	assert.Contains(t, ownHeard(), key)
	assert.NotEmpty(t, otherHeard())
	assert.NotContains(t, otherHeard()+shown, key)
}

func TestProviderOptionsAreCheckedAndAskedFor(t *testing.T) {
	t.Parallel()
	p := withExampleProvider(t, harness.New(t))
	p.Agentbox("provider", "config", "example", "set", "max_sandboxes", "many").Fails("whole number")
	p.Agentbox("provider", "config", "example", "set", "max", "1").Fails("use one of max_sandboxes, token")
	p.Agentbox("provider", "config", "example", "init").Fails("needs a terminal")

	asking := p.Terminal("provider", "config", "example", "init")
	asking.Expect("max_sandboxes [20]:")
	asking.Send("many\r")
	asking.Expect("whole number")
	asking.Send("3\r")
	asking.Expect("(not shown)")
	asking.Send("hunter22\r")
	asking.Wait().OK()

	assert.Regexp(t, `max_sandboxes +3 +file.*\ntoken +\*\*\* +file`, p.Agentbox("provider", "config", "example").OK())
	assert.Equal(t, "7", p.WithEnv("AGENTBOX_PROVIDER_EXAMPLE__MAX_SANDBOXES=7").Agentbox("provider", "config", "example", "get", "max_sandboxes").OK())
	p.Agentbox("provider", "config", "example", "unset", "token").OK()
	assert.Equal(t, 4, p.Agentbox("provider", "config", "example", "get", "token").Status)
	assert.Regexp(t, `(?s)installed +ok.*integrity +ok.*config +ok.*handshake +ok`, p.Agentbox("provider", "doctor", "example").OK())
}
