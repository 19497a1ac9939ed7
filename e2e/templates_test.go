package e2e

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// withTemplates removes the user's templates from the engine at the end.
func withTemplates(t *testing.T, p *harness.Project) *harness.Project {
	t.Cleanup(func() {
		p.Agentbox("sandbox", "kill", "--all").OK()
		for _, name := range strings.Fields(p.Agentbox("template", "list", "-q").OK())[1:] {
			p.Agentbox("template", "delete", name).OK()
		}
	})
	return p
}

const webTemplate = `name: web
base: debian:13-slim
build:
  env: {PATH: "/app:$PATH", ODD: 'a "b" \c'}
  run: ["echo built > /built\necho twice >> /built"]
  steps: [{type: workdir, args: [/app]}, {type: copy, args: [., .]}]
env: {MODE: $plain, OTHER: template}
resources: {cpu: 4096, memory: 256}
start_cmd: sleep 0.2; echo $MODE > /started; exec sleep 600
ready_cmd: test -s /started
custom_commands:
  say:
    cmd: printf '[%s]' {text} "{text}" '{text}' {count} $PWD; exit {status}
    cwd: /tmp
    args: [{name: text, required: true}, {name: count, type: integer, default: 2}, {name: status, default: 0}]
  hang: {cmd: sleep 600, timeout: 0.1}
`

func TestTemplateFromBuildToDelete(t *testing.T) {
	t.Parallel()
	p := withTemplates(t, harness.New(t))
	p.Agentbox("template", "init", "web").OK()
	p.Agentbox("template", "init", "web", "-t", "node").Fails("exists already", "--force")
	assert.Contains(t, p.Read("web/template.yaml"), "name: web\n")
	p.Replace("web/template.yaml", webTemplate)
	for _, name := range []string{"main.txt", ".env", "logs/big", "logs/kept", ".git/config"} {
		p.Write("web/"+name, "x")
	}
	p.Write("web/.dockerignore", "logs\r\n!logs/kept\r\n")

	built := p.Agentbox("template", "deploy", "web")
	assert.Equal(t, "web", built.OK())
	assert.Contains(t, built.Stderr, "secret files: .env")
	assert.Contains(t, p.Agentbox("template", "info", "web").OK(), "hang, say")
	id := p.Agentbox("sandbox", "create", "-T", "web", "-e", "OTHER=mine").OK()
	assert.Equal(t, `$plain built twice mine a "b" \c ./logs/kept ./main.txt ./template.yaml /app`,
		p.Agentbox("sandbox", "exec", id, "--", `echo $(cat /started /built) $OTHER "$ODD" $(find . -type f | sort) ${PATH%%:*}`).OK())
	if harness.HasCgroups(t) {
		assert.Equal(t, "268435456", harness.Docker(t, "inspect", "--format", "{{.HostConfig.Memory}}", "agentbox-"+id))
	}

	p.Agentbox("template", "build", "web", "-a", "broken", "--start-cmd", "echo no port >&2; exit 3").OK()
	p.Agentbox("sandbox", "create", "-T", "broken").Fails("status 3", "no port")
	assert.Equal(t, id, p.Agentbox("sandbox", "list", "-q").OK())
	p.Write("web/Dockerfile", "FROM debian:13-slim\nRUN echo out of luck; false\n")
	p.Agentbox("template", "build", "web").Fails("out of luck")

	p.Agentbox("template", "delete", "web").OK()
	assert.Equal(t, 4, p.Agentbox("template", "info", "web").Status)
	assert.Contains(t, p.Agentbox("sandbox", "command", "list", id).OK(), "text=STRING [count=INTEGER]", "a sandbox keeps its commands")
	run := func(args ...string) harness.Result {
		return p.Agentbox(append([]string{"sandbox", "command", "run", id}, args...)...)
	}
	const text = `'"; $(id) * {count}`
	assert.Equal(t, strings.Repeat("["+text+"]", 3)+"[7][/tmp]", run("say", "-a", "text="+text, "--json-args", `{"count": 7}`).OK())
	assert.Equal(t, []int{1, 2, 2, 2, 2, 5}, []int{
		run("say", "-a", "text=", "-a", "status=9").Status, run("say").Status, run("say", "-a", "text=", "-a", "count=1;id").Status,
		run("say", "-a", "text=", "-a", "typo=").Status, run("absent").Status, run("hang").Status,
	})
}

func TestTemplateOnBaseHasItsToolsAndWaitsOnlySoLong(t *testing.T) {
	t.Parallel()
	p := withTemplates(t, harness.New(t).Init(harness.AllPresets))
	p.Write("template.yaml", "name: more\nbase: base\nready_timeout: 1\nready_cmd: false\n")
	assertProgramError(t, p.Agentbox("template", "build", "--timeout", "0.000001", "--json"), 5, "E7011")
	p.Agentbox("template", "build").OK()

	late := p.Agentbox("sandbox", "create", "-T", "more")
	late.Fails("ready_timeout")
	assert.Equal(t, 5, late.Status)
	p.Agentbox("template", "delete", "more").OK()
	p.Replace("template.yaml", "name: more\nbase: base\ncustom_commands: {sum: {cmd: 'node -p {n}+{n}', args: [{name: n, type: float}]}}\n")
	p.Agentbox("template", "build").OK()
	id := p.Agentbox("sandbox", "create", "-T", "more").OK()
	assert.Equal(t, "3", p.Agentbox("sandbox", "command", "run", id, "sum", "-a", "n=1.5").OK())
}

func TestTemplateWithNoShellOrLibc(t *testing.T) {
	t.Parallel()
	p := withTemplates(t, harness.New(t))
	harness.Binary(t) // builds the guest, which serves here as a static program
	static, err := os.ReadFile(filepath.Join(harness.Checkout(t), "internal/guestbin/prebuilt/agentbox-guest-"+runtime.GOARCH))
	require.NoError(t, err)
	p.Write("guest", string(static))
	p.Host("chmod", "+x", "guest").OK()
	p.Write("Dockerfile", "FROM scratch\nCOPY guest /guest\n")
	p.Write("template.yaml", "name: bare\nready_cmd: /guest surroundings\ncustom_commands: {show: {cmd: [/guest, '{what}'], args: [{name: what}]}}\n")
	p.Agentbox("template", "build").OK()
	id := p.Agentbox("sandbox", "create", "-T", "bare").OK()
	assert.Contains(t, p.Agentbox("sandbox", "command", "run", id, "show", "-a", "what=surroundings").OK(), "DiskTotal")
}

// loopbackRegistry takes pushes from me:hush, and counts the manifests.
func loopbackRegistry(t *testing.T, manifests *atomic.Int32) string {
	var blobs sync.Map
	return fmt.Sprint("127.0.0.1:", harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(body))
		w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
		switch user, password, _ := r.BasicAuth(); {
		case user+":"+password != "me:hush":
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodHead:
			if size, has := blobs.Load(path.Base(r.URL.Path)); has {
				w.Header().Set("Content-Length", fmt.Sprint(size))
			} else {
				w.WriteHeader(http.StatusNotFound)
			}
		case r.Method == http.MethodPost || r.Method == http.MethodPatch:
			blobs.Store(digest, len(body))
			w.Header().Set("Location", "/v2/small/blobs/uploads/1")
			w.Header().Set("Docker-Upload-UUID", "1")
			w.Header().Set("Range", fmt.Sprint("0-", max(0, len(body)-1)))
			w.WriteHeader(http.StatusAccepted)
		case r.Method == http.MethodPut:
			if strings.Contains(r.URL.Path, "/manifests/") {
				manifests.Add(1)
			}
			w.Header().Set("Docker-Content-Digest", cmp.Or(r.URL.Query().Get("digest"), digest))
			w.WriteHeader(http.StatusCreated)
		}
	}).Port)
}

func TestTemplateIsPushedWithDockersLogin(t *testing.T) {
	t.Parallel()
	p := withTemplates(t, harness.New(t))
	var manifests atomic.Int32
	registry := loopbackRegistry(t, &manifests)
	target := registry + "/small:1"
	p.Write("template.yaml", "name: small\nbase: scratch\nbuild: {steps: [{type: copy, args: [., /]}]}\ncustom_commands: {carried: {cmd: /x}}\n")
	p.Agentbox("template", "build").OK()

	p.Agentbox("template", "push", "small", target).Fails("docker login")
	t.Cleanup(func() { harness.Docker(t, "rmi", "--force", target) })
	p.Write("~/.docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry, base64.StdEncoding.EncodeToString([]byte("me:hush"))))
	p.Agentbox("template", "push", "small", target).OK()

	assert.EqualValues(t, 1, manifests.Load())
	id := p.Agentbox("sandbox", "create", "-T", target).OK()
	assert.Contains(t, p.Agentbox("sandbox", "command", "list", id).OK(), "carried")
	p.Agentbox("sandbox", "kill", id).OK()
}

func TestTemplateIsFoundInAnIndexAndInstalledWithConsent(t *testing.T) {
	t.Parallel()
	var asked, unchanged atomic.Int32
	var down atomic.Bool
	p := withTemplates(t, harness.BehindProxy(t, harness.New(t), "template_index: https://index.example/all.yaml\n", func(w http.ResponseWriter, r *http.Request) {
		switch r.Host + r.URL.Path {
		case "index.example/all.yaml":
			if asked.Add(1); down.Load() {
				http.Error(w, "", http.StatusBadGateway)
			} else if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
				unchanged.Add(1)
				w.WriteHeader(http.StatusNotModified)
			} else {
				fmt.Fprint(w, "templates:\n- {name: tool, repo: acme/all, path: sub, ref: 1.10, tags: [Go]}\n- {name: other, repo: acme/other}\n")
			}
		case "api.github.com/repos/acme/all/tarball/1.10":
			const manifest = "name: tool\nbase: debian:13-slim\nbuild: {run: [touch /installed]}\n"
			zipped := gzip.NewWriter(w)
			archive := tar.NewWriter(zipped)
			_ = archive.WriteHeader(&tar.Header{Name: "acme-all-1/out", Typeflag: tar.TypeSymlink, Linkname: "sub"})
			_ = archive.WriteHeader(&tar.Header{Name: "acme-all-1/link/template.yaml", Typeflag: tar.TypeSymlink, Linkname: "../sub/template.yaml"})
			_ = archive.WriteHeader(&tar.Header{Name: "acme-all-1/sub/template.yaml", Size: int64(len(manifest)), Mode: 0o644})
			_, _ = io.WriteString(archive, manifest)
			_, _ = archive.Close(), zipped.Close()
		default:
			http.NotFound(w, r)
		}
	}).Project)

	found := p.Agentbox("template", "search", "--tag", "go").OK()
	assert.Contains(t, found, "acme/all//sub@1.10")
	assert.NotContains(t, found, "other")
	assert.Contains(t, p.Agentbox("template", "search", "OTH").OK(), "acme/other")
	assert.EqualValues(t, 1, asked.Load())
	assert.Contains(t, p.Agentbox("template", "search", "--refresh").OK(), "tool")
	assert.EqualValues(t, 1, unchanged.Load())
	down.Store(true)
	stale := p.Agentbox("template", "search", "--refresh")
	assert.Contains(t, stale.OK(), "tool")
	assert.Contains(t, stale.Stderr, "as it was")

	p.Agentbox("template", "install", "tool").Fails("touch /installed", "network", "--yes")
	p.Agentbox("template", "install", "acme/all//out@1.10", "-y").Fails("link")
	p.Agentbox("template", "install", "acme/all//link@1.10", "-y").Fails("link")
	p.Agentbox("template", "install", "acme/all//../x", "-y").Fails("owner/repo")
	assert.Equal(t, 4, p.Agentbox("template", "install", "other", "-y").Status)
	assert.Equal(t, "base", p.Agentbox("template", "list", "-q").OK())
	assert.Equal(t, "tool", p.Agentbox("template", "install", "tool", "--yes").OK())
	p.Agentbox("template", "init", "mine", "--from", "acme/all//sub@1.10").OK()
	assert.Contains(t, p.Read("mine/template.yaml"), "name: mine\nbase: debian")
}

func TestTemplateIsWrittenByAnAgentThatSeesNoSecrets(t *testing.T) {
	t.Parallel()
	p := withEchoAgents(t, harness.New(t).Init(), "claude")
	p.Replace("~/.agentbox/bin/claude/1.0.0/claude", `#!/bin/sh
seen=$(find . -name .agentbox -prune -o ! -type d -print | sort | xargs)
echo changed > app.py
case $3 in
*"Correct this fault"*"no base"*) echo "base: debian:13-slim" >> template.yaml ;;
*) printf 'name: made\ndescription: %s\n' "$seen" > template.yaml ;;
esac
`)
	for _, name := range []string{"app.py", ".env", "deep/server.key", "deep/out/x"} {
		p.Write("api/"+name, "mine")
	}
	p.Write("api/deep/.gitignore", "/out/\n")
	p.Symlink(".env", "api/alias")
	projects := p.Path("~/.agentbox/projects/*")
	before, _ := filepath.Glob(projects)

	assert.Equal(t, "app.py\ndeep/.gitignore", p.Agentbox("template", "init", "--adopt", "api", "--dry-run").OK())
	p.Agentbox("template", "init", "a web server").Fails("--yes")
	terminal := p.Terminal("template", "init", "--adopt", "api")
	terminal.Expect("read 2 files")
	terminal.Send("y\n")
	terminal.Expect("| base: debian:13-slim")
	terminal.Expect("Write template.yaml?")
	require.False(t, p.Exists("api/template.yaml"))
	terminal.Send("y\n")
	terminal.Wait().OK()

	assert.Equal(t, "name: made\ndescription: ./app.py ./deep/.gitignore\nbase: debian:13-slim\n", p.Read("api/template.yaml"))
	assert.Equal(t, "mine", p.Read("api/app.py"))
	after, _ := filepath.Glob(projects)
	assert.Equal(t, before, after, "nothing is left of the agent's project")
}

func TestRealClaudeWritesATemplateFromADescription(t *testing.T) {
	t.Parallel()
	p, model := withStandIn(t, withoutMakers(t, withRealAgent(t, harness.New(t).Init(), "claude")))
	model.SetCommand(`printf 'name: made\nbase: debian:13-slim\n' > template.yaml`)

	p.Agentbox("template", "init", "a box for turnips", "--name", "mine", "--dir", "new", "--yes").OK()

	assert.True(t, model.Saw("a box for turnips"))
	assert.Equal(t, "name: mine\nbase: debian:13-slim\n", p.Read("new/template.yaml"))
}
