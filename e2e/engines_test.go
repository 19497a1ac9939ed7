package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// throughRelay puts a socket before the engine's, which edits the bodies of the answers to /info and of the requests to create a container.
func throughRelay(t *testing.T, p *harness.Project, info, create *strings.Replacer) *harness.Project {
	edit := func(body io.ReadCloser, with *strings.Replacer) (io.ReadCloser, int64) {
		data, _ := io.ReadAll(body)
		edited := []byte(with.Replace(string(data)))
		return io.NopCloser(bytes.NewReader(edited)), int64(len(edited))
	}
	relay := &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", strings.TrimPrefix(harness.DockerHost(), "unix://"))
		}},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: "docker"})
			if strings.HasSuffix(r.In.URL.Path, "/containers/create") {
				r.Out.Body, r.Out.ContentLength = edit(r.Out.Body, create)
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if strings.HasSuffix(r.Request.URL.Path, "/info") {
				r.Body, r.ContentLength = edit(r.Body, info)
				r.Header.Del("Content-Length")
			}
			return nil
		},
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	socket, err := os.CreateTemp(p.Scratch, "relay")
	require.NoError(t, err)
	require.NoError(t, errors.Join(socket.Close(), os.Remove(socket.Name())))
	listener, err := net.Listen("unix", socket.Name())
	require.NoError(t, err)
	require.NoError(t, os.Chown(socket.Name(), p.User.UID, p.User.GID))
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: relay}} //nolint:gosec // only this test reaches it
	server.Start()
	t.Cleanup(func() { _ = server.Config.Close() })
	return p.WithEnv("DOCKER_HOST=unix://" + socket.Name())
}

// Field case 10. The relay gives the engine another folder for the project, as a virtual machine has its own.
func TestEngineThatDoesNotSeeTheProjectIsRefused(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Mkdir("~/theirs/empty")
	p.Run("true").OK()

	for _, theirs := range []string{"~/theirs/missing", "~/theirs/empty"} {
		p.WaitGone()
		blind := throughRelay(t, p, strings.NewReplacer(), strings.NewReplacer(`"Source":"`+p.Dir, `"Source":"`+p.Path(theirs)))
		blind.Run("touch", "ran").Fails("does not see", "share")
		checks := doctorChecks(t, blind, 1)
		assert.Equal(t, "the engine does not see the files in "+p.Dir, checks["file sharing"].Detail)
	}
	assert.False(t, p.Exists("ran"))
	assert.False(t, p.Exists("~/theirs/empty/ran"))
}

// Field case 26. The relay has the engine claim SELinux.
func TestEngineWithSELinuxRelabelsNothing(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write(".env", "SECRET=1")
	p = throughRelay(t, p, strings.NewReplacer(`"SecurityOptions":[`, `"SecurityOptions":["name=selinux",`), strings.NewReplacer())
	session := p.Hold()

	assert.Regexp(t, "label[:=]disable", p.Inspect("{{.HostConfig.SecurityOpt}}"))
	var mounts []struct{ Type, Source, Mode string }
	require.NoError(t, json.Unmarshal([]byte(p.Inspect("{{json .Mounts}}")), &mounts))
	require.NotEmpty(t, mounts)
	for _, mount := range mounts {
		assert.False(t, mount.Type == "bind" && strings.ContainsAny(mount.Mode, "zZ"), mount.Source)
	}
	p.Sh("touch made ~/made").OK()
	session.End().OK()
}

func TestEngineGetsTheRuntime(t *testing.T) {
	t.Parallel()
	withRuntime := func(name string) string { return "services: {agentbox: {runtime: " + name + "}}\n" }
	p := harness.New(t).Init().Configure(withRuntime("no-such-runtime"))
	p.Run("true").Fails("no-such-runtime")
	assert.Contains(t, doctorChecks(t, p, 1)["config"].Detail, "no runtime no-such-runtime")

	runtime := harness.Docker(t, "info", "--format", "{{.DefaultRuntime}}")
	if harness.IsPodman(t) { // it would run the sandbox in its default runtime, and say nothing
		p.Configure(withRuntime("second-runc")).Run("true").Fails("second-runc", "containers.conf")
		p.Configure(withRuntime(runtime)).Run("true").OK()
		return
	}
	runtime = otherRuntime(t)
	session := p.Configure(withRuntime(runtime)).Hold()
	assert.Equal(t, runtime, p.Inspect("{{.HostConfig.Runtime}}"))
	session.End().OK()
}

// otherRuntime is one that scripts/other-engine.sh has added, or else the default.
func otherRuntime(t *testing.T) string {
	runtimes := harness.Docker(t, "info", "--format", "{{json .Runtimes}}")
	for _, added := range []string{"runsc", "second-runc"} {
		if strings.Contains(runtimes, `"`+added+`"`) && !harness.IsPodman(t) {
			return added
		}
	}
	return harness.Docker(t, "info", "--format", "{{.DefaultRuntime}}")
}

// On Docker 26, the runtime is gVisor.
func TestEngineCarriesConnectionsUnderAnotherRuntime(t *testing.T) {
	t.Parallel()
	local := harness.Serve(t, networkSite)
	p := harness.BehindProxy(t, harness.New(t).Init(), "", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}).Project
	withGreeter(p, `healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/localhost/8080"], interval: 100ms, start_period: 60s}`, fmt.Sprintf(`
  agentbox: {runtime: %s, ports: ["0:443"]}
x-agentbox: {network: {allow: [echo.example.test], host_ports: [%d]}}`, otherRuntime(t), local.Port))
	server := p.Start("run", "--", "perl", ".agentbox/greeter.pl", "0.0.0.0:443")
	server.Expect("listening")
	assert.NotContains(t, server.Stderr(), "no outbound")

	p.Sh("head -c 5M /dev/urandom >/tmp/sent; curl -fsS --data-binary @/tmp/sent https://echo.example.test | cmp - /tmp/sent").OK()
	assert.Contains(t, p.Run("curl", "-sS", "http://refused.example.test").Stdout, "net allow")
	assert.Contains(t, p.Run("curl", "-fsS", fmt.Sprintf("localhost:%d", local.Port)).OK(), "hello")
	assert.Equal(t, "0.0.0.0:8080", p.Sh(askGreeter("web", 8080)).OK())
	assert.Equal(t, "0.0.0.0:443", greeting("127.0.0.1", forwardedPorts(t, p, "list")[0].HostPort))
}

func TestEngineEnforcesAMemoryLimitOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().Configure("services: {agentbox: {mem_limit: 96m, memswap_limit: 96m}}\n")

	greedy := p.Sh("head -c 200M /dev/zero | tail -c 200M >/dev/null")

	if harness.HasCgroups(t) {
		greedy.Fails("memory")
	} else {
		greedy.OK()
		assert.Contains(t, greedy.Stderr, "cannot limit the sandbox's memory")
		assert.Equal(t, "warning", doctorChecks(t, p, 0)["limits"].Status)
	}
}

func TestEngineNeverReadsAFileNameAsMountOptions(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Another(`it's,"quoted"`).Init()
	p.Write("~/private/.env", secretMarker)
	name := fmt.Sprintf("x,source=%s,target=/leak/.env", filepath.Join(p.Home, "private"))
	p.Write(name, secretMarker)

	seen := p.Run("sh", "-c", `ls /leak; cat "$0"; touch made`, name)

	assert.Empty(t, seen.OK())
	assert.True(t, p.Exists("made"))
}

// An engine with no cgroups cannot pause, and the guest stops the processes itself.
func TestEngineHoldsTheSandboxWhileAMountIsRestored(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".env", secretMarker)
	shell := p.Terminal("run", "--", "bash", "--norc", "-mc", `
		sleep 600 & echo $! >running
		sleep 600 & echo $! >stopped; kill -STOP $!
		sh -c 'trap "touch resumed" CONT; echo ready; until [ -e finish ]; do sleep 0.1; done'; echo "status $?"`)
	shell.Expect("ready")

	p.Replace(".env", secretMarker)
	assert.Empty(t, p.Sh("cat .env").OK())

	assert.Equal(t, "S T", p.Sh(`echo $(ps -o state= -p "$(cat running)") $(ps -o state= -p "$(cat stopped)")`).OK(), "a job that was stopped before stays so")
	p.Write("finish", "")
	shell.Expect("status 0")
	assert.Equal(t, !harness.HasCgroups(t), p.Exists("resumed"))
}

func TestEngineRunsAProgramsSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	created := p.Agentbox("sandbox", "create", "-T", "debian:13-slim", "--memory", "512")
	box := programBox{p, created.OK()}
	if harness.HasCgroups(t) {
		box.do("pause").OK()
		box.do("resume").OK()
	} else {
		assert.Contains(t, created.Stderr, "cannot enforce the limits")
		box.do("pause").Fails("no cgroups")
	}
	sum := p.HostSh("head -c 80M /dev/urandom | tee large | cksum").OK()

	box.do("upload", "large", "/tmp/large").OK()

	assert.Equal(t, sum, box.sh("cksum </tmp/large").OK())
	assert.Equal(t, 7, box.sh("exit 7").Status)
	box.do("kill").OK()
	assertProgramGone(t, box)
}

func TestEngineRemovesASandboxThatAHelperHasJoined(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	held := p.Hold()
	helper := harness.Docker(t, "run", "--detach", "--network=none", "--pid=container:"+p.Containers()[0], "debian:13-slim", "sleep", "600")
	t.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", helper).Run() })

	held.End().OK()

	p.WaitGone()
}

func TestEngineIsBypassedByTheChannel(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	assert.Empty(t, p.Sh("ls -A /opt/agentbox/doors").OK())

	assert.NotContains(t, p.Read("~/.agentbox/projects/"+p.ID()+"/supervisor.log"), "the engine carries the channel")
}
