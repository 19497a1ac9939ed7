package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/fsnotify/fsnotify"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

var upgradeBuild sync.Once

// upgradeBinary is this source, built with the next config version.
func upgradeBinary(t *testing.T) string {
	t.Helper()
	harness.Binary(t) // builds the guests
	binary := filepath.Join(harness.SharedDir(), "agentbox-config-v2")
	upgradeBuild.Do(func() {
		build := exec.CommandContext(t.Context(), "go", "build", "-tags", "prebuiltguest", "-o", binary,
			"-ldflags", "-s -w -X github.com/agentbox-cli/agentbox/internal/version.Config=2", "./cmd/agentbox")
		build.Dir = harness.Checkout(t)
		if runtime.GOOS == "linux" {
			build.Env = append(os.Environ(), "CGO_ENABLED=0") // or `make race` would compile everything once more
		}
		output, err := build.CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
	return binary
}

func TestUpgradeBumpsTheVersionAndKeepsWhatIsTheUsers(t *testing.T) {
	t.Parallel()
	next := upgradeBinary(t)
	p := harness.New(t).Init(harness.AllPresets)
	p.Write("~/.agentbox/skeleton/go.v1.yml", "# my own go")
	p.Write(".agentbox/core.v1.yml", p.Read(".agentbox/core.v1.yml")+"# edited\n")
	p.Write(".agentbox/masked-dirs", "build\r\n")
	p.Configure("services: {agentbox: {environment: {MINE: kept}}}\n")
	p.Host(next, "run", "--", "true").Fails("agentbox upgrade")

	output := p.Host(next, "upgrade").OK()

	want := []string{"Dockerfile.v2.agentbox", "core.v2.yml", "go.v2.yml", "local.yml", "masked-dirs", "masked-files", "node.v2.yml", "python.v2.yml", "rust.v2.yml"}
	assert.Equal(t, want, initListing(p, ".agentbox"))
	assert.Equal(t, want, initListing(p, "~/.agentbox/skeleton"))
	assert.Equal(t, "# my own go", p.Read(initBackup(t, p, output)+"/go.v1.yml"))
	assert.Contains(t, output, "Backed up your core.v1.yml")
	assert.Contains(t, output, "image is ready")
	assert.Equal(t, "build\r\n", p.Read(".agentbox/masked-dirs"))
	assert.Equal(t, "kept", p.Host(next, "run", "--", "printenv", "MINE").OK())
	p.WaitGone()

	p.Agentbox("upgrade").Fails("newer agentbox", "--force")
	p.Agentbox("init", "--yes").Fails("newer agentbox")
	assert.Equal(t, want, initListing(p, ".agentbox"))
	p.Agentbox("upgrade", "--force").OK()
	assert.Equal(t, "kept", p.Run("printenv", "MINE").OK())
}

func TestUpgradeOfAFolderGoesOnPastAFailure(t *testing.T) {
	t.Parallel()
	next := upgradeBinary(t)
	broken := harness.New(t).Another("code/a")
	plain, withGo, deep := broken.Another("code/b"), broken.Another("code/c"), broken.Another("code/group/d")
	withGo.Write("go.mod", "")
	for _, p := range []*harness.Project{broken, plain, withGo, deep} {
		initQuietly(p)
	}
	broken.Symlink("/etc/passwd", ".agentbox/extra.yml")
	noEngine := plain.In("~/").WithEnv("DOCKER_HOST=unix://" + plain.Path("none.sock"))

	result := noEngine.Host(next, "upgrade", "code")
	result.Fails("1 of 3")
	assert.Contains(t, result.Stdout, broken.Dir+": failed")
	assert.Contains(t, result.Stdout, plain.Dir+": upgraded")
	assert.True(t, withGo.Exists(".agentbox/go.v2.yml"))
	assert.False(t, plain.Exists(".agentbox/go.v2.yml"))
	assert.True(t, deep.Exists(".agentbox/core.v1.yml"))

	result = noEngine.Host(next, "upgrade", ".", "--depth", "3")
	result.Fails("1 of 4")
	assert.Contains(t, result.Stdout, plain.Dir+": up to date")
	assert.True(t, deep.Exists(".agentbox/core.v2.yml"))
}

// Each attempt is killed one file operation later than the one before, and starts from what that left.
func TestUpgradeSurvivesKills(t *testing.T) {
	t.Parallel()
	next := upgradeBinary(t)
	p := harness.New(t).Init(harness.AllPresets)
	p.Write(".agentbox/go.v1.yml", "# my own go")
	p.Write("~/.agentbox/skeleton/node.v1.yml", "# my own node")

	kills := 0
	for finished := false; !finished; kills++ {
		watcher, err := fsnotify.NewWatcher()
		require.NoError(t, err)
		require.NoError(t, watcher.Add(p.Path(".agentbox")))
		require.NoError(t, watcher.Add(p.Path("~/.agentbox/skeleton")))
		upgrade := p.Command(next, "upgrade", ".")
		require.NoError(t, upgrade.Start())
		go func(patience int) {
			for range watcher.Events {
				if patience--; patience < 0 {
					_ = upgrade.Process.Signal(syscall.SIGKILL)
				}
			}
		}(kills)
		finished = upgrade.Wait() == nil
		require.NoError(t, watcher.Close())
		require.Less(t, kills, 100)
	}

	assert.Greater(t, kills, 1)
	assert.Equal(t, initListing(p, "~/.agentbox/skeleton"), initListing(p, ".agentbox"))
	assert.Len(t, initListing(p, ".agentbox"), 9)
	assert.Equal(t, "# my own go\n# my own node", p.HostSh("grep -rh 'my own' ~/.agentbox/backups | sort -u").OK())
	p.Host(next, "run", "--", "true").OK()
}
