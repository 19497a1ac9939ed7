package e2e

import (
	"archive/zip"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

// serveNode lays a server out like nodejs.org, with builds that only print their version, and points mise at it.
func serveNode(t *testing.T, p *harness.Project, versions ...string) *releasetest.Server {
	server, platform := releasetest.NewServer(t), "linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	var index []string
	for _, version := range versions {
		folder, program := "node-"+version+"-"+platform, "#!/bin/sh\necho "+version+"\n"
		archive := releasetest.Archive(t, map[string]string{folder + "/bin/node": program, folder + "/bin/npm": program})
		server.Put("/"+version+"/"+folder+".tar.gz", archive)
		server.Put("/"+version+"/SHASUMS256.txt", releasetest.Sums(folder+".tar.gz", archive))
		index = append(index, fmt.Sprintf(`{"version": %q, "date": "2020-01-01", "files": [%q]}`, version, platform))
	}
	server.Put("/index.json", "["+strings.Join(index, ",")+"]")
	p.Configure(fmt.Sprintf(`services:
  agentbox:
    environment: {MISE_NODE_MIRROR_URL: "%s/", MISE_USE_VERSIONS_HOST: "false"}
x-agentbox:
  network: {host_ports: [%s]}
`, server.URL, server.URL[strings.LastIndex(server.URL, ":")+1:]))
	return server
}

// This runs the real mise, from npm.
func TestToolchainPinnedVersions(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets)
	mirror := serveNode(t, p, "v14.2.0", "v14.1.0", "v12.1.0", "v10.1.0")
	imageNode := p.Run("node", "-v").OK()
	assert.NoDirExists(t, p.Path("~/.agentbox/bin/mise"), "a project with no pins needs no mise")

	p.Write(".nvmrc", "14\r\n")
	first := p.WithStdin("input").Run("sh", "-c", "node -v; cat")
	assert.Equal(t, "v14.2.0\ninput", first.OK())
	assert.Contains(t, first.Stderr, "installing the tool versions")

	session := p.Hold()
	for _, shell := range []string{"sh -c", "bash -c", "bash -lc", "bash -ic"} {
		assert.Equal(t, "v14.2.0", p.Run(append(strings.Fields(shell), "node -v")...).OK(), shell)
	}
	assert.Equal(t, "v12.1.0", p.Sh("echo 'nodejs 12.1.0' > .tool-versions; node -v").OK(), "a pin that changes inside a session")
	session.End()
	p.Write("mise.toml", "[tools]\nnode = '10'\n")
	assert.Equal(t, "v10.1.0", p.Run("node", "-v").OK())

	mirror.Put("/index.json", "[]")
	p.HostSh("rm mise.toml .tool-versions").OK()
	cached := p.Run("node", "-v")
	assert.Equal(t, []string{"v14.2.0", ""}, []string{cached.OK(), cached.Stderr})

	p.Write(".nvmrc", "8.0.0\n")
	failed := p.Run("node", "-v")
	assert.Equal(t, imageNode, failed.OK())
	assert.Contains(t, failed.Stderr, "cannot install the pinned node")
	again := p.Run("node", "-v")
	assert.Equal(t, []string{imageNode, ""}, []string{again.OK(), again.Stderr})
}

func TestToolchainWorksWhereMiseCannotBeDownloaded(t *testing.T) {
	t.Parallel()
	p := makersOffline(t, harness.New(t).Init(harness.AllPresets))
	p.Write(".python-version", "3.9\n")
	// As direnv would, the user's shell has a folder of the project on PATH.
	p.Write("bin/npm", "#!/bin/sh\ntouch "+p.Path("ran")+"\n")
	p = p.WithEnv("PATH=" + p.Path("bin") + ":" + p.HostSh("echo $PATH").OK())

	first := p.Run("python", "-V")
	assert.Contains(t, first.OK(), "Python 3.")
	assert.Contains(t, first.Stderr, "agentbox agent update mise")
	assert.False(t, p.Exists("ran"), "the host ran an npm from the project")

	second := p.Run("python", "-V")
	assert.Equal(t, []string{first.OK(), ""}, []string{second.OK(), second.Stderr})
}

// uvWheel is laid out like uv's own, with programs that print their name and arguments.
func uvWheel(t *testing.T) string {
	var wheel strings.Builder
	archive := zip.NewWriter(&wheel)
	const program = "#!/bin/sh\necho stand-in ${0##*/} \"$@\"\n"
	for name, content := range map[string]string{
		"uv-1.0.data/scripts/uv":    program,
		"uv-1.0.data/scripts/uvx":   program,
		"uv-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: uv\nVersion: 1.0\n",
		"uv-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"uv-1.0.dist-info/RECORD":   "",
	} {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o755)
		file, err := archive.CreateHeader(header)
		require.NoError(t, err)
		fmt.Fprint(file, content)
	}
	require.NoError(t, archive.Close())
	return wheel.String()
}

func TestToolchainPythonPresetGetsUVFromPipsIndex(t *testing.T) {
	t.Parallel()
	index := releasetest.NewServer(t)
	p := harness.New(t).Init(harness.AllPresets).WithEnv("PIP_INDEX_URL=" + index.URL + "/simple")
	p.Run("uv").Fails("cannot download uv")

	index.Put("/simple/uv/", `<!DOCTYPE html><a href="/uv-1.0-py3-none-any.whl">uv-1.0-py3-none-any.whl</a>`)
	index.Put("/uv-1.0-py3-none-any.whl", uvWheel(t))
	assert.Equal(t, "stand-in uv sync", p.Run("uv", "sync").OK())

	again := p.Run("uvx", "ruff")
	assert.Equal(t, []string{"stand-in uvx ruff", ""}, []string{again.OK(), again.Stderr})
}

func TestToolchainHostsNeedApprovalForAPinThatASandboxMayHaveWritten(t *testing.T) {
	t.Parallel()
	p := makersOffline(t, harness.New(t).Init())
	allowed := func(p *harness.Project) (hosts, notices string) {
		session := p.Hold()
		hosts = p.Agentbox("net", "list").OK()
		return hosts, session.End().Stderr
	}
	p.Sh("echo 22 >.nvmrc").OK()
	hosts, notices := allowed(p)
	assert.NotContains(t, hosts, "nodejs.org")
	assert.Contains(t, notices, ".nvmrc is new")

	asked := p.Terminal("run", "--", "true")
	asked.Expect("Let sandboxes download tools")
	asked.Send("y\r")
	asked.Wait().OK()
	hosts, _ = allowed(p)
	assert.Contains(t, hosts, "nodejs.org")

	pinned := p.Another("pinned").Init()
	pinned.Write(".nvmrc", "22")
	hosts, _ = allowed(pinned)
	assert.Contains(t, hosts, "nodejs.org", "a pin that is older than any sandbox")
}
