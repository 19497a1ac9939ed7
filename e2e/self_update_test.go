package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

const releasesPath = "/owner/agentbox/releases"

func releaseArchiveName(version string) string {
	return fmt.Sprintf("agentbox_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
}

// publishRelease serves a script that knows its version and hands all else to the binary under test.
func publishRelease(t *testing.T, server *releasetest.Server, version string) {
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = version ] && exec echo %s\nexec '%s' \"$@\"\n", version, harness.Binary(t))
	name, archive := releaseArchiveName(version), releasetest.Archive(t, map[string]string{"agentbox": script, "README.md": ""})
	server.Release(releasesPath, "v"+version, map[string]string{name: archive, "checksums.txt": releasetest.Sums(name, archive)})
}

// withReleases publishes 0.0.0-old, a corrupt 97.0.0, and 99.0.0 as the latest.
func withReleases(t *testing.T, p *harness.Project) (*harness.Project, *releasetest.Server) {
	server := releasetest.NewServer(t)
	for _, version := range []string{"0.0.0-old", "97.0.0", "99.0.0"} {
		publishRelease(t, server, version)
	}
	server.Put(releasesPath+"/download/v97.0.0/"+releaseArchiveName("97.0.0"), releasetest.Archive(t, map[string]string{"agentbox": "#!/bin/sh\n"}))
	return p.WithEnv("AGENTBOX_RELEASES_URL=" + server.URL + releasesPath + "/"), server
}

func copyAgentbox(t *testing.T, p *harness.Project, name string) string {
	p.Mkdir(filepath.Dir(name))
	p.Host("cp", harness.Binary(t), p.Path(name)).OK()
	return p.Path(name)
}

func TestSelfUpdateVerifiesAndGoesBothWays(t *testing.T) {
	t.Parallel()
	p, _ := withReleases(t, harness.New(t))
	binary := copyAgentbox(t, p, "~/apps/agentbox")
	before := p.Host(binary, "version").OK()

	p.WithEnv("AGENTBOX_RELEASES_URL").Host(binary, "self", "update").Fails("no release address", "AGENTBOX_RELEASES_URL")
	p.Host(binary, "self", "update", "97.0.0").Fails("checksum")
	p.Host(binary, "self", "update", "5.0.0").Fails("not published")
	assert.Equal(t, before, p.Host(binary, "version").OK())

	p.Symlink(binary, "~/link")
	p.Host(p.Path("~/link"), "self", "update", "v0.0.0-old").OK()
	assert.Equal(t, "0.0.0-old", p.Host(binary, "version").OK())
	left, err := os.ReadDir(filepath.Dir(binary))
	require.NoError(t, err)
	assert.Len(t, left, 1)

	p.Host(copyAgentbox(t, p, "~/brew/Caskroom/agentbox/1.0.0/agentbox"), "self", "update").Fails("brew upgrade agentbox")
}

func TestSelfUpdateLeavesARunningSandboxWorking(t *testing.T) {
	t.Parallel()
	p, _ := withReleases(t, harness.New(t).Init())
	binary := copyAgentbox(t, p, "~/apps/agentbox")
	session := p.HostTerminal(binary, "run", "--", "sh", "-c", "echo mark > /tmp/mark; echo ready; read line; echo got $line")
	session.Expect("ready")

	assert.Contains(t, p.Host(binary, "self", "update").OK(), "-> 99.0.0")

	assert.Equal(t, "99.0.0", p.Host(binary, "version").OK())
	assert.Equal(t, "mark", p.Host(binary, "run", "--", "cat", "/tmp/mark").OK())
	session.Send("it\r")
	session.Expect("got it")
	session.Wait().OK()
}

func TestInstallScript(t *testing.T) {
	t.Parallel()
	p, server := withReleases(t, harness.New(t))
	script, err := os.ReadFile(filepath.Join(harness.Checkout(t), "scripts/install.sh"))
	require.NoError(t, err)
	install := func(env ...string) harness.Result { return p.WithEnv(env...).WithStdin(string(script)).Host("sh") }
	installed := func(dir string) string { return p.Host(p.Path(dir+"/agentbox"), "version").OK() }

	first := install()
	first.OK()
	assert.Contains(t, first.Stderr, "not on your PATH")
	assert.Equal(t, "99.0.0", installed("~/.local/bin"))

	install("AGENTBOX_VERSION=97.0.0").Fails("does not match its checksum")
	install("AGENTBOX_VERSION=5.0.0").Fails("cannot download")
	install("AGENTBOX_VERSION=../1").Fails("not a version")
	install("AGENTBOX_RELEASES_URL").Fails("no release address")
	assert.Equal(t, "99.0.0", installed("~/.local/bin"))
	assert.Equal(t, []string{"agentbox"}, strings.Fields(p.HostSh("ls -A ~/.local/bin").OK()))

	install("AGENTBOX_VERSION=v0.0.0-old", "AGENTBOX_INSTALL_DIR="+p.Path("~/my apps")).OK()
	assert.Equal(t, "0.0.0-old", installed("~/my apps"))

	server.Put(releasesPath+"/latest", "v0.0.0-old\r\n") // a mirror of plain files
	install().OK()
	assert.Equal(t, "0.0.0-old", installed("~/.local/bin"))
}
