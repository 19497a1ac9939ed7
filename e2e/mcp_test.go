package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/internal/program/background"
)

func liveSandboxes(p *harness.Project) []string {
	return strings.Fields(p.Agentbox("sandbox", "list", "-q").OK())
}

func TestMCPOverStdio(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets)
	p.Agentbox("sandbox", "kill", createProgramBox(p).id).OK() // the client would not wait for an image
	p.Agentbox("mcp", "install", "--target", "cursor").OK()
	var settings map[string]map[string]mcpObject
	require.NoError(t, json.Unmarshal([]byte(p.Read("~/.cursor/mcp.json")), &settings))
	c := connectMCP(t, p, settings["mcpServers"]["agentbox"])

	var listed struct{ Tools []struct{ Name string } }
	c.request("listTools", mcpObject{}, &listed)
	assert.Equal(t, "[{create_sandbox} {kill_sandbox} {list_files} {read_file} {run_code} {run_command} {write_file}]", fmt.Sprint(listed.Tools))
	assert.Contains(t, c.fails("kill_sandbox", mcpObject{})["error"], "[E2009]")
	assert.Empty(t, liveSandboxes(p))

	assertMCPRunsCode(t, c)
	assertMCPRunsCommandsAndKeepsFiles(t, c)

	first := liveSandboxes(p)
	require.Len(t, first, 1)
	second := c.ok("create_sandbox", mcpObject{"envs": mcpObject{"WHO": "second"}})["sandbox_id"].(string)
	assert.Equal(t, "second\n", c.ok("run_command", mcpObject{"command": "echo $WHO"})["stdout"])
	assert.Equal(t, "\n", c.ok("run_command", mcpObject{"command": "echo $WHO", "sandbox_id": first[0]})["stdout"])
	assert.Equal(t, second, c.ok("kill_sandbox", mcpObject{})["sandbox_id"])
	assert.Contains(t, c.fails("list_files", mcpObject{"sandbox_id": second})["error"], "[E2009]")

	c.ok("create_sandbox", mcpObject{"timeout": 3})
	c.ok("run_command", mcpObject{"command": "sleep 3.5"}) // in use, it outlives its timeout
	c.close()
	assert.Empty(t, liveSandboxes(p))
}

func assertMCPRunsCode(t *testing.T, c *mcpClient) {
	ran := c.ok("run_code", mcpObject{"code": "import os\nx = 20\nprint('é', end='')\nos.system('echo child >&2')\nopen('out.txt', 'w').write('abc')\nx + 1"})
	assert.Equal(t, mcpObject{
		"text": "21", "stdout": "é", "stderr": "child\n", "exit_code": 0.0,
		"output_files": []any{mcpObject{"name": "out.txt", "path": "/home/user/out.txt", "size": 3.0}},
	}, ran)
	assert.Regexp(t, `(?s)^Traceback[^\n]*\n  File "<code 2>", line 1.*x / 0.*ZeroDivisionError`, c.fails("run_code", mcpObject{"code": "x / 0"})["stderr"])
	assert.Contains(t, c.fails("run_code", mcpObject{"code": "input()"})["stderr"], "EOFError")
	assert.EqualValues(t, 3, c.fails("run_code", mcpObject{"code": "exit(3)"})["exit_code"])
	assert.EqualValues(t, 124, c.fails("run_code", mcpObject{"code": "while True: pass", "timeout": 0.3})["exit_code"])
	assert.Equal(t, "20", c.ok("run_code", mcpObject{"code": "import asyncio\nawait asyncio.sleep(0, x)"})["text"])
	assert.Contains(t, c.fails("run_code", mcpObject{"code": "os._exit(7)"})["stderr"], "variables are lost")
	assert.Contains(t, c.fails("run_code", mcpObject{"code": "x"})["stderr"], "NameError")

	long := c.ok("run_code", mcpObject{"code": "print('a' * 1_000_000, 'end')"})
	assert.Equal(t, true, long["truncated"])
	assert.Less(t, len(long["stdout"].(string)), 66<<10)
	assert.Regexp(t, `(?s)^a+\n\[output cut here.*a end\n$`, long["stdout"])

	for language, code := range map[string]string{"javascript": "require('fs'); console.log(await 42)", "typescript": "const n: number = 42; console.log(n)", "shell": "echo $((6 * 7))"} {
		assert.Equal(t, "42\n", c.ok("run_code", mcpObject{"code": code, "language": language})["stdout"], language)
	}
	assert.Contains(t, c.fails("run_code", mcpObject{"code": "1", "language": "cobol"})["suggestion"], "python")
}

func assertMCPRunsCommandsAndKeepsFiles(t *testing.T, c *mcpClient) {
	assert.Equal(t, mcpObject{"stdout": "/tmp\n", "stderr": "no\n", "exit_code": 4.0}, c.fails("run_command", mcpObject{"command": "pwd; echo no >&2; exit 4", "cwd": "/tmp"}))
	assert.Equal(t, true, c.fails("run_command", mcpObject{"command": "sleep 60", "timeout": 0.2})["timed_out"])
	assert.EqualValues(t, 3, c.ok("write_file", mcpObject{"path": "a b/c.txt", "content": "é\n"})["bytes_written"])
	assert.Equal(t, "é\n", c.ok("read_file", mcpObject{"path": "a b/c.txt"})["content"])
	assert.Equal(t, []any{mcpObject{"name": "c.txt", "path": "/home/user/a b/c.txt", "type": "file", "size": 3.0}}, c.ok("list_files", mcpObject{"path": "a b"})["files"])
	assert.Contains(t, c.fails("read_file", mcpObject{"path": "missing"})["error"], "[E4001]")

	c.ok("run_command", mcpObject{"command": `printf '\377' >binary; yes €€ | head -c 300000 >large; setsid sleep 600 >log 2>&1 & echo $! >pid`})
	assert.Contains(t, c.fails("read_file", mcpObject{"path": "binary"})["suggestion"], "base64")
	assert.Equal(t, "/w==", c.ok("read_file", mcpObject{"path": "binary", "encoding": "base64"})["content"])
	assert.Equal(t, true, c.ok("read_file", mcpObject{"path": "large"})["truncated"])
	c.ok("run_command", mcpObject{"command": "kill $(cat pid)"})
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets).WithEnv("AGENTBOX_MCP_PORT=0")
	others := createProgramBox(p)
	start := func(flags ...string) (url string, record background.Record) {
		started := p.Agentbox(append([]string{"mcp", "start", "--http", "--background", "--json"}, flags...)...)
		started.OK()
		require.NoError(t, json.Unmarshal([]byte(p.Read("~/.agentbox/mcp.json")), &record))
		assert.NotContains(t, started.Stdout, record.Token)
		return programJSON[mcpObject](t, started)["url"].(string), record
	}
	t.Cleanup(func() { p.Agentbox("mcp", "stop") })

	_, crashed := start("--auth-token", "chosen-token")
	assert.Equal(t, "chosen-token", crashed.Token)
	require.NoError(t, syscall.Kill(crashed.PID, syscall.SIGKILL))
	harness.Eventually(t, "the server counts as gone", func() bool { return p.Agentbox("mcp", "status").Status == 1 })
	taken := harness.Serve(t, http.NotFound).Port
	p.Agentbox("mcp", "start", "--http", "--background", "--port", fmt.Sprint(taken)).Fails("address already in use", "--port")

	url, record := start()
	assert.Contains(t, p.Agentbox("mcp", "status").OK(), url)
	p.Agentbox("mcp", "start", "--http").Fails("running already")
	info, err := os.Stat(p.Path("~/.agentbox/mcp.json"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
	for change, status := range map[[2]string]int{{"Authorization", ""}: 401, {"Authorization", "Bearer chosen-token"}: 401, {"Origin", "null"}: 403, {"Host", "site.example"}: 403} {
		request, err := http.NewRequest(http.MethodPost, url, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+record.Token)
		request.Header.Set(change[0], change[1])
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, status, response.StatusCode, change)
	}

	server := mcpObject{"url": url, "token": record.Token}
	one, two := connectMCP(t, p, server), connectMCP(t, p, server)
	one.ok("write_file", mcpObject{"path": "mine", "content": "1"})
	two.fails("read_file", mcpObject{"path": "mine"})
	two.ok("run_code", mcpObject{"code": "kept = 5", "sandbox_id": others.id})
	assert.Equal(t, "5", one.ok("run_code", mcpObject{"code": "kept", "sandbox_id": others.id})["text"])
	two.close()
	harness.Eventually(t, "a client's sandbox ends with its session", func() bool { return len(liveSandboxes(p)) == 2 })

	p.Agentbox("sandbox", "kill", liveSandboxes(p)[0]).OK()
	assert.Contains(t, one.fails("list_files", mcpObject{})["error"], "the default sandbox has ended")
	one.ok("list_files", mcpObject{})

	p.Agentbox("mcp", "stop").OK()
	assert.Equal(t, []string{others.id}, liveSandboxes(p))
	assert.False(t, p.Exists("~/.agentbox/mcp.json"))
	p.Agentbox("mcp", "status").Fails("no MCP server")
}

func TestMCPInstallKeepsTheUsersFile(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	const start, end = "\ufeff{\r\n\t// mine\r\n\t\"servers\": {\r\n\t\t\"a\": {\"command\":\"a\"}", "\r\n\t},\r\n\t\"n\": 1.50\r\n}"
	p.Write("~/dotfiles/mcp.json", start+end)
	p.Mkdir("~/.config/Code/User")
	p.Symlink(p.Path("~/dotfiles/mcp.json"), "~/.config/Code/User/mcp.json")
	p.Agentbox("mcp", "install", "--target", "vscode").OK()
	installed := p.Read("~/dotfiles/mcp.json")
	assert.True(t, strings.HasPrefix(installed, start+",\r\n\t\t\"agentbox\": {\r\n\t\t\t\"type\": \"stdio\"") && strings.HasSuffix(installed, end), installed)
	assert.Contains(t, p.Agentbox("mcp", "install", "--target", "vscode").Stderr, "already")
	p.Agentbox("mcp", "install", "--target", "vscode", "--provider", "absent").Fails("no provider")
	p.Agentbox("mcp", "install", "--target", "vscode", "--provider", "kubernetes").OK()
	assert.Contains(t, p.Read("~/dotfiles/mcp.json"), `"start", "--provider=kubernetes"`)

	p.Write("~/.claude.json", "{\n  \"a\": oops\n}")
	p.Agentbox("mcp", "install", "--target", "claude").Fails(".claude.json was left as it is", "line 2")
	assert.Equal(t, "{\n  \"a\": oops\n}", p.Read("~/.claude.json"))
	p.Agentbox("mcp", "install").Fails("--target", "cursor")
}

func TestMCPEndsItsSandboxesInTheMiddleOfACall(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	for _, end := range []func(*harness.Process) harness.Result{
		(*harness.Process).End,
		func(server *harness.Process) harness.Result { server.Signal(syscall.SIGTERM); return server.Wait() },
	} {
		server := p.Start("mcp", "start", "--template", "debian:13-slim")
		server.Send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n")
		server.Expect(`"protocolVersion":"2024-11-05"`)
		server.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"sleep 600","timeout":600}}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"run_code","arguments":{"code":"1"}}}
`)
		server.Expect("python3") // which this image lacks
		assert.Len(t, liveSandboxes(p), 1)
		end(server).OK()
		assert.Empty(t, liveSandboxes(p))
	}
}
