package e2e

import (
	"crypto/sha256"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const openSandboxKey = "key-of-the-mock"

// mockOpenSandbox runs testdata/opensandbox in a sandbox, and returns a user whose default provider it is.
func mockOpenSandbox(t *testing.T) (p *harness.Project, url string) {
	owner := harness.New(t)
	build := exec.Command("go", "build", "-o", owner.Path("mock"), "./testdata/opensandbox")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	server := createProgramBox(owner, "-T", "debian:13-slim", "--offline", "--timeout", "900", "--upload", "mock")
	server.do("exec", "--background", "--", "./mock", openSandboxKey).OK()
	url = server.do("url", "8080").OK()
	harness.Eventually(t, "the mock answers", func() bool { return programGet(url+"/faults") != "" })
	t.Cleanup(func() { assert.Equal(t, "[]\n", programGet(url+"/faults")) })

	p = harness.New(t).WithEnv("OPEN_SANDBOX_DOMAIN="+strings.TrimPrefix(url, "http://"), "OPEN_SANDBOX_API_KEY="+openSandboxKey)
	p.Agentbox("provider", "default", "opensandbox").OK()
	return p, url
}

func TestOpenSandboxProvider(t *testing.T) {
	t.Parallel()
	p, url := mockOpenSandbox(t)
	b := createProgramBox(p, "-e", "GIVEN=at creation", "-m", "team=a")

	t.Run("contract", func(t *testing.T) {
		assert.Contains(t, p.For(t).Agentbox("provider", "test", "opensandbox").OK(), "17 passed")
	})

	t.Run("commands", func(t *testing.T) {
		b := b.of(t)
		input := strings.Repeat("\x00\xff\r\n\n\x1eno end", 100_000)
		echoed := programBox{b.WithStdin(input), b.id}.sh("cat; printf late >&2; exit 42")
		assert.Equal(t, sha256.Sum256([]byte(input)), sha256.Sum256([]byte(echoed.Stdout)), "%d of %d bytes", len(echoed.Stdout), len(input))
		assert.Equal(t, []any{42, "late"}, []any{echoed.Status, echoed.Stderr})
		const odd = "it's $(id)\n\t!*"
		assert.Equal(t, "at creation|/tmp|"+odd+"|"+odd,
			b.do("exec", "--cwd", "/tmp", "-e", "UID="+odd, "--", "sh", "-c", `printf %s "$GIVEN|$PWD|$UID|$0"`, odd).OK())
		assert.Equal(t, "y", b.HostSh("yes | agentbox sandbox exec "+b.id+" -- head -n 1").OK(), "input that is never read")
		assert.Equal(t, 127, b.do("exec", "--", "absent").Status)
		assert.Equal(t, 126, b.do("exec", "--cwd", "/absent", "--", "true").Status)
		assert.Equal(t, 5, b.do("exec", "--timeout", "0.2", "--", "sleep 900 & wait").Status)
		assertProgramError(t, b.do("exec", "-j", "--user", "user", "--", "true"), 1, "E8004")

		waiting := b.Start(b.argv("exec", "--", "echo up; exec sleep 900")...)
		waiting.Expect("up")
		waiting.Signal(syscall.SIGINT)
		assert.Equal(t, 130, waiting.Wait().Status)

		pid := b.do("exec", "--background", "--", "echo unread; exec sleep 901").OK()
		harness.Eventually(t, "it goes on alone", func() bool { return b.sh("cat /proc/"+pid+"/cmdline").Stdout == "sleep\x00901\x00" })
		assert.Empty(t, b.sh(`grep -las '90[0]' /proc/[0-9]*/cmdline | xargs -r grep -Las mock; ls -A /tmp | grep agentbox; true`).OK(), "left behind")
	})

	t.Run("terminal", func(t *testing.T) {
		shell := b.of(t).Terminal(b.argv("connect")...)
		shell.Send("stty size; sh -c 'echo up$((1+1)); exec sleep 900'\r")
		assert.NotContains(t, shell.Expect("45 150"), "exec bash")
		shell.Expect("up2")
		shell.Send("\x03")
		shell.Resize(100, 30)
		shell.Send("until [ \"$(stty size)\" = '30 100' ]; do sleep 0.1; done; exit 7\r")
		assert.Equal(t, 7, shell.Wait().Status)

		command := b.of(t).Terminal(b.argv("exec", "--", "echo up; exec sleep 900")...)
		command.Expect("up")
		command.Send("\x03")
		assert.Equal(t, 130, command.Wait().Status)
		assert.Equal(t, 5, b.of(t).Terminal(b.argv("exec", "--timeout", "0.2", "--", "sleep", "900")...).Wait().Status)
	})

	t.Run("files", func(t *testing.T) {
		b := b.of(t)
		b.Write("site/routes/$id.txt", "page")
		b.Write("site/run", "#!/bin/sh\n")
		b.Symlink("routes", "site/link")
		b.do("upload", "site", "~/site").OK()
		b.do("download", "~/site", "back").OK()
		b.HostSh("diff -r --no-dereference site back && test -x back/run").OK()
		b.do("download", "~/site/link", "linked").OK()
		assert.Equal(t, "page", b.Read("linked/$id.txt"))
		assertProgramError(t, b.do("files rm", "~/site/$HOME", "-j"), 1, "E8004")
		assertProgramError(t, b.do("download", "absent", "here", "-j"), 4, "E4001")
	})

	t.Run("lifetime", func(t *testing.T) {
		p, b := p.For(t), b.of(t)
		assert.Equal(t, url+"/proxy/3000", b.do("url", "3000").OK())
		b.do("pause").OK()
		assertProgramError(t, b.do("exec", "-j", "--", "true"), 1, "E8003")
		assertProgramError(t, b.do("timeout", "600", "-j"), 1, "E8003")
		b.do("resume").OK()

		brief := createProgramBox(p, "--timeout", "0.5")
		harness.Eventually(t, "a timeout below the server's least ends it", func() bool { return brief.do("info").Status == 4 })

		foreign, err := http.NewRequest(http.MethodPost, url+"/v1/sandboxes", strings.NewReader(`{"timeout":600,"entrypoint":["x"],"resourceLimits":{}}`))
		require.NoError(t, err)
		foreign.Header.Set("OPEN-SANDBOX-API-KEY", openSandboxKey)
		response, err := http.DefaultClient.Do(foreign)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusAccepted, response.StatusCode)
		second := createProgramBox(p)
		listed := strings.Fields(p.Agentbox("sandbox", "list", "-q").OK())
		require.Len(t, listed, 2, "all pages, and nobody else's")
		assert.Contains(t, listed[0], strings.TrimPrefix(second.id, "opensandbox:"))
	})

	t.Run("key", func(t *testing.T) {
		refused := p.For(t).WithEnv("OPEN_SANDBOX_API_KEY=the-wrong-one").Agentbox("sandbox", "list", "-j", "-v")
		assertProgramError(t, refused, 3, "E1001")
		assert.NotContains(t, refused.String(), "the-wrong-one")

		elsewhere := harness.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
		moved := harness.Serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
		p.For(t).WithEnv("OPEN_SANDBOX_DOMAIN="+moved.URL).Agentbox("sandbox", "create").Fails("redirect")
	})
}
