package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

// makersOffline sends npm and all HTTPS to a local server that serves nothing.
func makersOffline(t *testing.T, p *harness.Project) *harness.Project {
	dead := harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	return p.WithEnv("HTTPS_PROXY="+dead.URL, "https_proxy="+dead.URL, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
		"npm_config_registry="+dead.URL, "NPM_CONFIG_REGISTRY="+dead.URL)
}

func defineAgent(t *testing.T, p *harness.Project, name string, source release.Source) {
	text, err := yaml.Marshal(map[string]any{"description": "A test agent", "source": source})
	require.NoError(t, err)
	p.Write("~/.agentbox/agents/"+name+".yml", string(text))
}

// withMaker defines agents of the user's own, whose version 1.0.0 a local server publishes.
func withMaker(t *testing.T, p *harness.Project, names ...string) *releasetest.Server {
	maker := releasetest.NewServer(t)
	for _, name := range names {
		maker.Publish(t, name, "1.0.0")
		defineAgent(t, p, name, maker.Source(name))
	}
	return maker
}

func storedFiles(t *testing.T, p *harness.Project, name string) []string {
	paths, err := filepath.Glob(p.Path("~/.agentbox/bin/" + name + "/*"))
	require.NoError(t, err)
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

func TestAgentListsInstalledAgainstLatestAlsoOffline(t *testing.T) {
	t.Parallel()
	p := makersOffline(t, harness.New(t))
	maker := withMaker(t, p, "ann")
	assert.Equal(t, "ann 1.0.0 installed", p.Agentbox("agent", "update", "ann").OK())
	maker.Publish(t, "ann", "1.1.0")

	listing := p.Agentbox("agent")
	assert.Regexp(t, `ann +1\.0\.0 +1\.1\.0 +update available`, listing.OK())
	assert.Regexp(t, `claude +- +\? +not installed`, listing.Stdout)
	assert.Contains(t, listing.Stderr, "could not be looked up")

	maker.Handle("/ann/latest", http.NotFound)
	var statuses []struct{ Name, Installed, Latest, Error string }
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox("agent", "--json").OK()), &statuses))
	assert.Equal(t, []string{"ann", "1.0.0", ""}, []string{statuses[0].Name, statuses[0].Installed, statuses[0].Latest})
	assert.NotEmpty(t, statuses[0].Error)
}

func TestAgentUpdateGoesOnPastACorruptDownload(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	maker := withMaker(t, p, "ann", "bob", "unwanted")
	p.Agentbox("agent", "update", "ann", "bob").OK()
	maker.Publish(t, "ann", "2.0.0")
	maker.Publish(t, "bob", "2.0.0")
	maker.Put("/ann/download/v2.0.0/sums", releasetest.Sums("amd64.tar.gz", "")+releasetest.Sums("arm64.tar.gz", ""))

	update := p.Agentbox("agent", "update")

	update.Fails("cannot install ann", "checksum")
	assert.Equal(t, "bob 1.0.0 -> 2.0.0\n", update.Stdout)
	assert.Equal(t, []string{"1.0.0", "current"}, storedFiles(t, p, "ann"))
	assert.Empty(t, storedFiles(t, p, "unwanted"))
}

func TestAgentUpdateShowsBarsAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	maker := withMaker(t, p, "ann", "bob")
	p.Agentbox("agent", "update", "ann").OK()
	for _, name := range []string{"ann", "bob"} {
		maker.Publish(t, name, "2.0.0")
		for _, arch := range []string{"amd64", "arm64"} {
			maker.Handle("/"+name+"/download/v2.0.0/"+arch+".tar.gz", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Length", "9000000")
				fmt.Fprintf(w, "%3100000s", "")
				<-r.Context().Done()
			})
		}
	}

	update := p.Terminal("agent", "update", "ann", "bob")
	harness.Eventually(t, "both bars to stand at a third", func() bool {
		return regexp.MustCompile(`ann .* 3/9 MB.*\nbob .* 3/9 MB`).MatchString(update.Stdout())
	})
	update.Signal(syscall.SIGKILL)
	update.Wait()

	assert.Contains(t, p.Read("~/.agentbox/bin/ann/current/ann"), "ann 1.0.0")
	maker.Publish(t, "ann", "2.0.0")
	p.Agentbox("agent", "update").OK()
	assert.Equal(t, []string{"1.0.0", "2.0.0", "current"}, storedFiles(t, p, "ann"))
}

func TestAgentUseSaysWhatIsWrongOrUnverified(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	source := withMaker(t, p, "ann").Source("ann")

	p.Agentbox("agent", "use", "anne", "1.0.0").Fails(`no agent named "anne"`, "ann, claude")
	p.Agentbox("agent", "use", "ann", "../1").Fails("is not a version")
	p.Agentbox("agent", "use", "ann", "9.9.9").Fails("not published", "agentbox agent versions ann")
	assert.NoDirExists(t, p.Path("~/.agentbox/bin/ann"))

	source.Direct.Checksums = ""
	defineAgent(t, p, "ann", source)
	use := p.Agentbox("agent", "use", "ann", "v1.0.0")
	use.OK()
	assert.Contains(t, use.Stderr, "publishes no checksum")
	assert.Regexp(t, `1\.0\.0 +current`, p.Agentbox("agent", "versions", "ann").OK())
}

func TestAgentSwitchReachesARunningSandboxAndSparesTheVersionInUse(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	maker := withMaker(t, p, "ann")
	defer p.Hold().End()
	p.Run("ann").Fails("agentbox agent update ann")

	p.Agentbox("agent", "update", "ann").OK()
	running := p.Start("run", "--", "ann")
	running.Expect("ann 1.0.0")
	for _, version := range []string{"2.0.0", "3.0.0", "4.0.0"} {
		maker.Publish(t, "ann", version)
		p.Agentbox("agent", "use", "ann", version).OK()
	}

	assert.Equal(t, "ann 4.0.0", p.Run("ann").OK())
	assert.Equal(t, []string{"1.0.0", "3.0.0", "4.0.0", "current"}, storedFiles(t, p, "ann"))
	assert.Len(t, p.Containers(), 1)
	running.End().OK()
}
