package e2e

import (
	"bufio"
	"crypto/rand"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// e2bUser is a user whose provider e2b leads to the engine of another.
func e2bUser(t *testing.T) (user, host *harness.Project, variables []string) {
	host = harness.New(t).Init(harness.AllPresets)
	variables = e2bVariables(t, host)
	return harness.New(t).WithEnv(variables...), host, variables
}

func assertKeepsContract(t *testing.T, p *harness.Project, id string) {
	result := p.Agentbox("provider", "test", id, "--json")
	outcome := programJSON[struct{ Passed, Failed int }](t, result)
	assert.Zero(t, outcome.Failed, result.Stdout)
	assert.GreaterOrEqual(t, outcome.Passed, 17, result.Stdout)
}

func TestE2BProviderKeepsTheContractOnOurEngine(t *testing.T) {
	t.Parallel()
	p, _, _ := e2bUser(t)
	assertKeepsContract(t, p, "e2b")
}

func TestE2BProviderOnOurEngine(t *testing.T) {
	t.Parallel()
	p, host, variables := e2bUser(t)
	box := createProgramBox(p, "--provider", "e2b", "-e", "MODE=test", "-t", "1000")
	bare := strings.TrimPrefix(box.id, "e2b:")
	sleepers := func(b programBox) string { return b.sh(`cat /proc/[0-9]*/comm | grep -c '^sleep$' || true`).OK() }

	t.Run("commands", func(t *testing.T) {
		box := box.of(t)
		piped := programBox{box.WithStdin("in\n"), box.id}.do("exec", "--user", "user", "--cwd", "/tmp", "--", `cat; echo $MODE $PWD $(whoami) >&2; exit 3`)
		assert.Equal(t, []any{"in\n", "test /tmp user\n", 3}, []any{piped.Stdout, piped.Stderr, piped.Status})
		assert.Equal(t, 127, box.do("exec", "--", "absent").Status)
		box.do("exec", "--", "echo", "\xff").Fails("UTF-8")
		assert.Equal(t, 5, box.do("exec", "-t", "0.3", "--", "sleep 600 & sleep 600; true").Status)
		assert.Equal(t, "0", sleepers(box), "the timeout ends the children too")

		running := box.Start(box.argv("exec", "--", "sh", "-c", `trap 'echo caught; exit 7' INT; sh -c 'echo up; exec sleep 600'`)...)
		running.Expect("up")
		running.Signal(syscall.SIGINT)
		assert.Equal(t, 7, running.Wait().Status)

		pid := box.do("exec", "--background", "--", "sleep", "600").OK()
		assert.Contains(t, box.do("process list").OK(), "sleep 600")
		box.do("process signal", pid, "-s", "KILL").OK()
		harness.Eventually(t, "the process has ended", func() bool { return sleepers(box) == "0" })
		assert.Equal(t, 4, box.do("process signal", pid).Status)
	})

	t.Run("a terminal", func(t *testing.T) {
		terminal := box.of(t).Terminal(box.argv("connect")...)
		terminal.Send("stty size\r")
		terminal.Expect("45 150")
		terminal.Resize(100, 30)
		terminal.Send("until [ \"$(stty size)\" = '30 100' ]; do sleep 0.05; done; exit 4\r")
		assert.Equal(t, 4, terminal.Wait().Status)
	})

	t.Run("files", func(t *testing.T) {
		box := box.of(t)
		box.Write("tree/bin/run", "#!/bin/sh\necho ran\n")
		box.Write("tree/a b&ü.txt", "text")
		box.Symlink("bin/run", "tree/link")
		box.do("upload", "tree", "/srv/new").OK()
		box.do("upload", "tree/bin/run", "/srv/").OK()
		assert.Equal(t, "ran\nran", box.sh("/srv/new/link; /srv/run; ln /srv/new/bin/run /srv/new/hard").OK())
		box.do("download", "/srv/new", "back").OK()
		assert.Equal(t, "text", box.Read("back/a b&ü.txt"))
		assert.Equal(t, "ran\nran", box.HostSh("back/link; back/hard").OK())
		link, err := os.Lstat(box.Path("back/link"))
		require.NoError(t, err)
		assert.Equal(t, fs.ModeSymlink, link.Mode().Type())
		assert.NotContains(t, box.sh("ls -A /tmp").OK(), ".agentbox-")
		assert.Equal(t, 4, box.do("download", "/absent", "x").Status)
		assert.Equal(t, 4, box.do("files rm", "/absent").Status)
	})

	t.Run("code, watches and metrics, through the user's own engine", func(t *testing.T) {
		api := startAPI(t, p.For(t))
		api.base += "/v1/sandboxes/" + box.id
		_, changes := api.open("GET /files/watch?path=/home&recursive=true", "")
		api.text(200, "POST /code/run", `{"code": "x = 20; open('/home/user/made', 'w').close()"}`)
		assert.Equal(t, "42", api.json(200, "POST /code/run", `{"code": "x + 22"}`)["text"])
		for lines := bufio.NewScanner(changes); !strings.Contains(lines.Text(), "user/made"); {
			require.True(t, lines.Scan(), "the watch ended")
		}
		assert.Contains(t, box.of(t).do("system metrics", "--json").OK(), "memory_total_bytes")
	})

	t.Run("a port's name leads to the sandbox and never to the engine", func(t *testing.T) {
		box := box.of(t)
		box.sh("mkdir -p /www/v1 && echo served >/www/v1/health").OK()
		box.do("exec", "--background", "--cwd", "/www", "--", "python3", "-m", "http.server", "8000").OK()
		address, err := url.Parse(box.do("url", "8000").OK())
		require.NoError(t, err)
		assert.Equal(t, "http://8000-"+bare+".localhost:"+address.Port(), address.String())
		engine := apiClient{t: t, base: strings.TrimPrefix(variables[1], "E2B_API_URL=")}
		harness.Eventually(t, "the server answers", func() bool {
			status, _ := engine.open("GET /", "", "Host", address.Host)
			return status == http.StatusOK
		})
		assert.Equal(t, "served\n", engine.text(200, "GET /v1/health", "", "Host", address.Host, "Origin", address.String()))
		engine.text(502, "GET /v1/health", "", "Host", "8001-"+bare+".localhost")
		engine.text(502, "GET /v1/health", "", "Host", "8000-absent.localhost")
		engine.text(400, "GET /v1/health", "", "Host", "www.localhost")
	})

	t.Run("looking neither resumes a sandbox nor moves its end", func(t *testing.T) {
		box := box.of(t)
		type record struct {
			Status string
			Ends   string `json:"end_at"`
		}
		atHost := func() record { return programJSON[record](t, host.Agentbox("sandbox", "info", bare, "--json")) }
		box.do("timeout", "100").OK()
		before := atHost()
		box.sh("true").OK()
		assert.Equal(t, before, atHost())
		box.do("pause").OK()
		box.do("pause").OK()
		box.sh("true").Fails("is paused", "resume "+box.id)
		assert.Equal(t, "paused", atHost().Status)
		box.do("resume").OK()
		box.do("kill").OK()
		assert.Equal(t, 4, box.sh("true").Status)
	})
}

func TestAnEngineThatIsItsOwnProviderSaysSo(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p = p.WithEnv(e2bVariables(t, p)...)
	p.Agentbox("engine", "stop").OK()
	p.Agentbox("provider", "default", "e2b").OK()
	p.Agentbox("engine", "env").OK()
	p.Agentbox("sandbox", "create").Fails("leads back to the engine itself", "provider default docker")
	p.Agentbox("sandbox", "list").Fails("leads back to the engine itself")
	p.Agentbox("sandbox", "info", "abc").Fails("leads back to the engine itself")
}

func TestServicesOfE2BsKind(t *testing.T) {
	t.Parallel()
	const (
		lifecycle = `(GET|DELETE) /sandboxes/\w+|POST /sandboxes/\w+/(timeout|pause)|`
		kruise    = lifecycle + `POST /sandboxes|GET /v2/sandboxes|POST /sandboxes/\w+/connect`
		ali       = "AGENTBOX_PROVIDER_ALICLOUD_CONTAINER__"
	)
	// Each user has these too, which only e2b may read.
	forE2B := []string{"E2B_API_KEY=e2b_key", "E2B_DOMAIN=e2b.example.test"}
	notForOthers := []string{"E2B_API_URL=https://wrong.example.test", "E2B_SANDBOX_URL=https://wrong.example.test"}
	for name, c := range map[string]struct {
		id, portURL string
		env         []string
		service     *e2bLike
	}{
		"e2b": {"e2b", "https://80-ID.eu.example.test", nil, &e2bLike{
			key: "e2b_key", api: `api\.e2b\.example\.test(/.*)`, envd: `49983-(\w+)\.eu\.example\.test(/.*)`, domain: "eu.example.test", version: "0.5.7",
			routes: lifecycle + `(GET|POST) /v2/sandboxes|POST /v2/sandboxes/\w+/connect`,
		}},
		"cubesandbox": {"cubesandbox", "http://80-ID.cube.example.test", notForOthers, &e2bLike{
			api: `127\.0\.0\.1:\d+(/.*)`, envd: `49983-(\w+)\.cube\.example\.test(/.*)`, domain: "cube.example.test", version: "0.2.0", user: "root", noToken: true,
			routes: lifecycle + `(GET|POST) /sandboxes|POST /sandboxes/\w+/resume`,
		}},
		"alicloud native": {"alicloud-container", "https://80-ID.sbx.example.test", slices.Concat(notForOthers, []string{ali + "API_KEY=ali_key", ali + "DOMAIN=sbx.example.test"}), &e2bLike{
			key: "ali_key", api: `api\.sbx\.example\.test(/.*)`, envd: `49983-(\w+)\.sbx\.example\.test(/.*)`, domain: "sbx.example.test", version: "0.4.0", routes: kruise,
		}},
		"alicloud private": {"alicloud-container", "https://sbx.example.test/kruise/ID/80", slices.Concat(notForOthers, []string{ali + "API_KEY=ali_key", ali + "DOMAIN=sbx.example.test", ali + "PROTOCOL=private"}), &e2bLike{
			key: "ali_key", api: `sbx\.example\.test/kruise/api(/.*)`, envd: `sbx\.example\.test/kruise/(\w+)/49983(/.*)`, version: "0.5.7", routes: kruise,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, serve := harness.New(t).WithEnv(slices.Concat(forE2B, c.env)...), c.service.start(t)
			if c.id == "cubesandbox" {
				p = p.WithEnv("AGENTBOX_PROVIDER_CUBESANDBOX__BASE_URL="+harness.Serve(t, serve).URL, "AGENTBOX_PROVIDER_CUBESANDBOX__PROXY="+harness.Serve(t, serve).Listener.Addr().String())
			} else {
				p = harness.BehindProxy(t, p, "", serve).Project
			}
			assertKeepsContract(t, p, c.id)

			box, second := createProgramBox(p, "--provider", c.id), createProgramBox(p, "--provider", c.id)
			assert.Equal(t, second.id+"\n"+box.id, p.Agentbox("sandbox", "list", "--provider", c.id, "-q").OK())
			assert.Equal(t, strings.Replace(c.portURL, "ID", strings.TrimPrefix(box.id, c.id+":"), 1), box.do("url", "80").OK())
			input := make([]byte, 20_000)
			_, _ = rand.Read(input)
			copied := programBox{p.WithStdin(string(input)), box.id}.do("exec", "--", "cat")
			assert.Equal(t, []any{0, string(input)}, []any{copied.Status, copied.Stdout}, "stdin arrives whole, and ends")
		})
	}
}
