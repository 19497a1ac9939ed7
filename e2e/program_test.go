package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// programBox runs `agentbox sandbox` commands on one sandbox.
type programBox struct {
	*harness.Project
	id string
}

func createProgramBox(p *harness.Project, flags ...string) programBox {
	return programBox{p, p.Agentbox(append([]string{"sandbox", "create"}, flags...)...).OK()}
}

func (b programBox) of(t *testing.T) programBox { return programBox{b.For(t), b.id} }

func (b programBox) argv(command string, args ...string) []string {
	return append(append(strings.Fields("sandbox "+command), b.id), args...)
}

func (b programBox) do(command string, args ...string) harness.Result {
	return b.Agentbox(b.argv(command, args...)...)
}

func (b programBox) sh(script string) harness.Result { return b.do("exec", "--", "sh", "-c", script) }

func programJSON[T any](t *testing.T, result harness.Result) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &value), "%s", result)
	return value
}

func assertProgramError(t *testing.T, result harness.Result, status int, code string) {
	t.Helper()
	shown := programJSON[map[string]any](t, result)
	assert.Equal(t, []any{status, code}, []any{result.Status, shown["code"]}, "%s", result)
	assert.NotEmpty(t, shown["message"])
	assert.NotEmpty(t, shown["suggestion"])
}

func programGet(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestProgramSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets).WithEnv("ANTHROPIC_API_KEY=host-key", "COPIED=from-host")
	p.Write("seed/data.txt", "seeded")
	shared := createProgramBox(p, "-e", "MODE=test", "-e", "COPIED", "-e", "MY_TOKEN=hush", "-m", "job=7", "--upload", "seed", "--memory", "512")

	t.Run("it has the base tools, and nothing of the host", func(t *testing.T) {
		b := shared.of(t)
		assert.Equal(t, "0 /home/user seeded test from-host 42 42", b.sh(
			`echo $(id -u) $PWD $(cat data.txt) $MODE $COPIED $ANTHROPIC_API_KEY $(python3 -c 'print(6*7)') $(node -p 6*7)`).OK())
		assert.Equal(t, "1000 /home/user", b.do("exec", "--user", "user", "--", "touch mine && echo $(id -u) $HOME").OK())
		inspect := func(format string) string { return harness.Docker(t, "inspect", "agentbox-"+b.id, "--format", format) }
		assert.ElementsMatch(t, []string{"/opt/agentbox/guest,false", "/dev/guest,false", "/dev/doors,false"}, strings.Fields(inspect("{{range .Mounts}}{{.Destination}},{{.RW}} {{end}}")))
		assert.Empty(t, b.sh("ls -A /dev/doors").OK())
		assert.Equal(t, "536870912 4096 none", inspect("{{.HostConfig.Memory}} {{.HostConfig.PidsLimit}} {{.HostConfig.NetworkMode}}"))
		assert.Equal(t, "CapBnd:\t00000000000001fb\nNoNewPrivs:\t1", b.sh("grep -E 'CapBnd|NoNewPrivs' /proc/self/status").OK())
		info := programJSON[map[string]any](t, b.do("info", "--json"))
		assert.Subset(t, info, map[string]any{"sandbox_id": b.id, "template": "base", "status": "running", "metadata": map[string]any{"job": "7"}})
		assert.Contains(t, b.do("capabilities").OK(), "sandbox.pause")
	})

	t.Run("exec", func(t *testing.T) {
		b := shared.of(t)
		result := b.do("exec", "--cwd", "/tmp", "-e", "MODE=other", "--", "echo $PWD $MODE; echo oops >&2; exit 7")
		assert.Equal(t, []any{"/tmp other\n", "oops\n", 7}, []any{result.Stdout, result.Stderr, result.Status})
		assert.Equal(t, "$HOME; *", b.do("exec", "--", "echo", "$HOME;", "*").OK())
		assert.Equal(t, "typed", b.WithStdin("typed").Agentbox(b.argv("exec", "--", "cat")...).OK())
		assert.Equal(t, 127, b.do("exec", "--", "no-such-program").Status)
		assert.Subset(t, programJSON[map[string]any](t, b.Agentbox("--ci", "sandbox", "exec", b.id, "--", "echo hi; exit 3")),
			map[string]any{"stdout": "hi\n", "stderr": "", "exit_code": 3.0})

		streaming := b.Start(b.argv("exec", "--", "echo early; read line; echo $line")...)
		streaming.Expect("early")
		streaming.Send("late\n")
		assert.Equal(t, "early\nlate", streaming.Wait().OK())

		b.sh("(setsid sleep 800 &)").OK()
		assertProgramError(t, b.do("exec", "--json", "-t", "0.3", "--", "sleep 901 & setsid sleep 902 & (env -i setsid sleep 904 &); sleep 903"), 5, "E3001")
		harness.Eventually(t, "all that it started has ended", func() bool { return !strings.Contains(b.do("process list").OK(), "sleep 90") })
		assert.Contains(t, b.do("process list").OK(), "sleep 800", "another command's daemon")

		b.sh("(until [ -e go-on ]; do sleep 0.05; done; echo said; touch survived) &").OK()
		b.sh("touch go-on; until [ -e survived ]; do sleep 0.05; done").OK()
	})

	t.Run("connect", func(t *testing.T) {
		shell := shared.For(t).Terminal(shared.argv("connect")...)
		shell.Expect("root@agentbox")
		shell.Resize(101, 31)
		shell.Send("until [ \"$(stty size)\" = '31 101' ]; do sleep 0.05; done; exit 9\r")
		assert.Equal(t, 9, shell.Wait().Status)
	})

	t.Run("processes, ports and the system", func(t *testing.T) {
		b := shared.of(t)
		pid := b.do("exec", "--background", "--", "python3", "-m", "http.server", "8123").OK()
		url := b.do("url", "8123").OK()
		assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, url)
		harness.Eventually(t, "the server answers", func() bool { return programGet(url+"/data.txt") == "seeded" })
		assert.JSONEq(t, `[{"port": 8123, "address": "0.0.0.0", "protocol": "tcp"}]`, b.do("system ports", "-j").OK())
		assert.Contains(t, b.do("process info", pid).OK(), "python3 -m http.server 8123")
		b.do("process signal", pid).OK()
		harness.Eventually(t, "it ends", func() bool { return strings.Contains(b.do("process info", pid, "-j").Stdout, `"exit_code": 143`) })
		assertProgramError(t, b.do("process signal", pid, "-j"), 4, "E8005")

		assert.Equal(t, "MODE=test\nMY_TOKEN=***", b.do("system env", "-f", "MODE,MY_TOKEN").OK())
		assert.Contains(t, b.do("system info").OK(), "Debian")
		assert.Contains(t, b.do("system packages", "-m", "pip", "-j").OK(), `"name": "pip"`)
		metrics := programJSON[map[string]float64](t, b.do("system metrics", "-j"))
		assert.Equal(t, 512<<20, int(metrics["memory_total_bytes"]))
		assert.Positive(t, metrics["memory_bytes"])
	})

	t.Run("files", func(t *testing.T) {
		b := shared.of(t)
		b.do("files mkdir", "-p", "/work/a/b").OK()
		b.sh(`touch /work/a/b/x.py "/work/$(printf 'bad\033[2J\nname')"`).OK()
		assert.NotContains(t, b.do("files list", "/work").OK(), "\x1b")
		assert.Equal(t, "/work/a/b\n/work/a/b/x.py", b.do("files list", "/work/a", "-rq").OK())
		assert.Equal(t, "/work/a/b/x.py", b.do("files search", "-p", "/work", "--pattern", "*.py", "-q").OK())
		assert.Equal(t, "[]", b.do("files search", "/work", "--pattern", "*.py", "--max-depth", "2", "-j").OK())
		b.do("files mv", "-s", "/work/a/b/x.py", "-d", "/work").OK()
		assert.Subset(t, programJSON[map[string]any](t, b.do("files stat", "/work/x.py", "-j")), map[string]any{"type": "file", "owner": "root"})
		b.do("files mv", "/etc/skel", "/work/skel").OK()
		b.sh("test -s /work/skel/.bashrc && ! test -e /etc/skel").OK()
		b.do("files rm", "/").Fails("cannot be removed")
		b.do("files rm", "/work").OK()
		assertProgramError(t, b.do("files stat", "/work", "-j"), 4, "E4001")
	})

	t.Run("upload and download", func(t *testing.T) {
		b := shared.of(t)
		b.HostSh("mkdir -p up/empty up/bin; head -c 3000000 /dev/urandom > up/big; echo x > up/bin/tool; chmod +x up/bin/tool; ln -s bin/tool up/link").OK()
		b.do("upload", "up", "/copy").OK()
		b.do("download", "/copy", "down").OK()
		b.do("upload", "up/bin/tool", "/single/").OK()
		b.do("download", "/single/tool", ".").OK()
		b.HostSh("diff -r --no-dereference up down && test -x down/bin/tool && test -x tool").OK()

		b.HostSh("for i in $(seq 24); do cat up/big; done > large; chmod 600 large").OK()
		b.do("upload", "large", "/large").OK()
		assert.Equal(t, b.HostSh("cksum < large").OK()+" 600", b.sh("echo $(cksum < /large) $(stat -c %a /large)").OK())
		b.HostSh("mkdir heavy; mv large heavy").OK()
		b.do("upload", "heavy", "/heavy").OK()
		b.do("download", "/heavy/large", "large").OK()
		b.HostSh("cmp large heavy/large").OK()

		assert.InDelta(t, 72e6, programJSON[map[string]any](t, b.do("upload", "heavy", "/heavy", "-j"))["bytes"], 0)
		b.do("download", "/large", "/dev/stdout").Fails("not a regular file")
		b.HostSh("mkfifo silent").OK()
		interrupted := b.Host("timeout", append([]string{"--preserve-status", "-k", "30", "-s", "INT", "2", harness.Binary(t)}, b.argv("upload", "silent", "/large")...)...)
		assert.Equal(t, 130, interrupted.Status)
		assert.Equal(t, b.HostSh("cksum < large").OK(), b.sh("cksum < /large").OK())

		b.Write("~/outside/kept", "mine")
		b.sh(fmt.Sprintf("mkdir /trap; ln -s %s /trap/dir; ln -s %[1]s/kept /trap/file", b.Path("~/outside"))).OK()
		b.do("download", "/trap", "trap").OK()
		b.sh("cd /trap; rm dir file; echo theirs > file; mkdir dir; echo theirs > dir/kept").OK()
		b.do("download", "/trap/file", "trap").OK()
		b.do("download", "/trap", "trap").Fails("escapes")
		assert.Equal(t, []string{"mine", "theirs\n"}, []string{b.Read("~/outside/kept"), b.Read("trap/file")})
		assertProgramError(t, b.do("download", "/missing", "tool", "-j"), 4, "E4001")
		assert.Equal(t, "x\n", b.Read("tool"))
	})

	t.Run("mistakes", func(t *testing.T) {
		noImages := strings.TrimPrefix(harness.Serve(t, http.NotFound).URL, "http://")
		for command, want := range map[string]struct {
			status int
			code   string
		}{
			"info nothing": {4, "E2009"}, "info ../..": {4, "E2009"}, "create -T " + noImages + "/nothing": {4, "E2001"}, "list --provider nothing": {4, "E8001"},
			"create -t -1": {2, "E8002"}, "create -t 1e99": {2, "E8002"}, "create --nothing": {2, "E8002"}, "kill": {2, "E8002"},
			"create -u nothing": {4, "E4001"},
		} {
			assertProgramError(t, p.For(t).Agentbox(strings.Fields("sandbox "+command+" --json")...), want.status, want.code)
		}
		assert.Equal(t, []string{shared.id}, p.ProgramSandboxes())
	})

	shared.do("kill").OK()
	shared.do("kill").OK()
	assertProgramGone(t, shared)
}

func assertProgramGone(t *testing.T, b programBox) {
	t.Helper()
	assert.Empty(t, harness.Docker(t, "ps", "-aq", "--filter", "label=agentbox.sandbox="+b.id))
	assert.NotContains(t, b.ProgramSandboxes(), b.id)
}

func TestProgramSandboxFromAnImageWithNoFiles(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	image := fmt.Sprintf("agentbox-test-empty:%d", os.Getpid())
	p.HostSh("tar -cT /dev/null | docker import -c 'WORKDIR /app' - " + image).OK()
	t.Cleanup(func() { harness.Docker(t, "rmi", "--force", image) })
	result := p.Agentbox("sandbox", "create", "-T", image, "-e", "A=b")
	b := programBox{p, result.OK()}
	assert.Empty(t, result.Stderr)

	p.Write("note", "hello")
	b.do("upload", "note", "/tmp").OK()
	assert.Regexp(t, `(root|0) +5 .*/tmp/note`, b.do("files list", "/tmp").OK()) // Podman adds an account named 0
	assert.Contains(t, b.do("process list").OK(), "/opt/agentbox/guest")
	assert.Equal(t, "A=b", b.do("system env", "-f", "A").OK())
	assert.Equal(t, "[]", b.do("system ports", "-j").OK())
	assert.Equal(t, "[]", b.do("system packages", "-j").OK())
	assert.Contains(t, b.do("system info", "-j").OK(), `"workdir": "/app"`)
	b.do("system metrics").OK()
	b.do("kill").OK()
}

func TestProgramSandboxNetwork(t *testing.T) {
	t.Parallel()
	internet := harness.BehindProxy(t, harness.New(t).Init(harness.AllPresets), "", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "from "+r.Host)
	})
	b := createProgramBox(internet.Project)
	assert.Equal(t, "from github.com", b.sh("curl -sS https://github.com").OK())
	assert.Contains(t, b.sh("curl -sS https://docs.example.com").Stdout, "agentbox net allow docs.example.com --global")
	b.Agentbox("net", "allow", "docs.example.com", "--global").OK()

	killProgramSupervisor(t, b)
	assert.Equal(t, "from docs.example.com", b.sh("curl -sS https://docs.example.com").OK())
	assert.Contains(t, b.sh("curl -sS https://api.anthropic.com").Stdout, "not on the allowlist")

	offline := createProgramBox(internet.Project, "--offline")
	assert.NotContains(t, offline.sh("curl -sS https://github.com https://docs.example.com").Stdout, "from ")
}

func TestSandboxCommandsWorkOnAProjectsSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit().WithEnv("BOT_KEY=real-value")
	p.Configure("x-agentbox:\n  secrets:\n    BOT_KEY: [bot.example.com]\n")
	held := p.Hold()
	b := programBox{p, p.Sandboxes()[0].ID[:8]}

	assert.Equal(t, fmt.Sprintln(p.UIDInside(), p.Dir), b.sh("echo $(id -u) $PWD").Stdout)
	assert.NotContains(t, []string{"", "real-value"}, b.sh("echo $BOT_KEY").OK())
	p.Write("~/envrc", "echo planted")
	assert.Contains(t, b.do("upload", p.Path("~/envrc"), ".envrc").Stderr, "agentbox accept")
	sum := p.HostSh("head -c 1M /dev/urandom | tee data | cksum").OK()
	b.do("upload", "data").OK() // onto itself
	assert.Equal(t, sum, p.HostSh("cksum < data").OK())
	url := b.do("url", "8000").OK()
	assert.Regexp(t, `^http://(localhost|127\.0\.0\.1):[1-9]\d+$`, url)
	assert.Equal(t, url, b.do("url", "8000").OK())
	b.do("files rm", ".").Fails("cannot be removed")
	assertProgramError(t, b.do("pause", "-j"), 1, "E8004")
	assert.NotContains(t, b.do("capabilities").OK(), "sandbox.pause")

	assert.Contains(t, p.Agentbox("sandbox", "list").OK(), "Sandboxes of projects:")
	assert.Empty(t, p.Agentbox("sandbox", "kill", "--all").OK())
	assert.True(t, held.Running())
	programBox{p, p.Sandboxes()[0].Name}.do("kill").OK()
	assert.Empty(t, p.Containers())
	held.Wait()
}
