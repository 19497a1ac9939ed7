package e2e

import (
	"encoding/pem"
	"math/rand/v2"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const acceptAll = " --yes --allow-unpinned --allow-insecure-transport"

// commitDemo returns the id of a commit with the plugin in the folder demo.
func commitDemo(p *harness.Project, version, moreManifest, onStart string) string {
	writeDemo(p, "demo", version, moreManifest, onStart)
	return p.HostSh("git add -A; git commit -qm next; git rev-parse HEAD").OK()
}

func TestPluginFromGitIsPinnedUpdatedAndRolledBack(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("README", "")
	first := commitDemo(p.GitInit(), "1.0", "", "")
	commitDemo(p, "2.0", "", "")
	install := "install file://" + p.Dir + " --subdir demo --yes"
	assertStoreCode(t, p, "E8012", install+" --ref "+first)
	assertStoreCode(t, p, "E8012", install+" --allow-insecure-transport --ref main")
	assertStoreCode(t, p, "E8010", install+acceptAll+" --ref missing")
	storeCommand(p, install+" --allow-insecure-transport --ref "+first).OK()
	assert.Equal(t, first, receiptOfDemo(t, p).Source.Commit)
	assert.Contains(t, storeCommand(p, "update --all"+acceptAll).OK(), "pinned")
	assert.Equal(t, "1.0", receiptOfDemo(t, p).Version)

	assertStoreCode(t, p, "E8012", "update demo --ref main --yes --allow-insecure-transport")
	terminal := p.Terminal("provider", "update", "demo", "--ref", "main", "--allow-insecure-transport")
	assert.Contains(t, terminal.Expect("[y/N]"), "unpinned: ")
	terminal.Send("y\r")
	terminal.Wait().OK()
	assert.Contains(t, storeCommand(p, "update demo --allow-insecure-transport").OK(), "up-to-date")

	p.Write(demoState, "precious")
	commitDemo(p, "3.0", "[security]\nenv_passthrough = [\"FLY_KEY\"]\n", "echo spoilt >state; touch junk; exit 1")
	assert.Regexp(t, "available.*security: adds your variable FLY_KEY", storeCommand(p, "update demo --check --allow-insecure-transport").OK())
	assertStoreCode(t, p, "E8012", "update demo --yes --allow-unpinned")
	assertStoreCode(t, p, "E8012", "update demo --allow-unpinned --allow-insecure-transport")
	storeCommand(p, "update --all"+acceptAll).Fails("Changed   security", "back in place")
	p.HostSh(`sed -i.old 's/"demo"/"other"/' demo/abx-provider.toml; git commit -qam rename`).OK()
	storeCommand(p, "update demo"+acceptAll).Fails("cannot change the id")
	assert.Equal(t, "2.0", receiptOfDemo(t, p).Version)
	assert.Equal(t, "precious", p.Read(demoState))
	assert.False(t, p.Exists(demoDir+"data/junk"))
	useDemo(p).OK()
}

func TestPluginFetchUsesNoRedirectPasswordOrConfig(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(".gitattributes", "* eol=crlf\n")
	commit := commitDemo(p.GitInit(), "1.0", "", "")
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"-c", "safe.directory=*", "http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.Home, "GIT_HTTP_EXPORT_ALL=1", "HOME=" + p.Home}}
	var sawPassword atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			sawPassword.Store(true)
		}
		if rest, moved := strings.CutPrefix(r.RequestURI, "/moved"); moved {
			http.Redirect(w, r, "/project"+rest, http.StatusFound)
		} else if strings.HasPrefix(r.URL.Path, "/private") {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.Write("~/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Write("~/.netrc", "machine 127.0.0.1 login me password hunter2\n")
	// The server runs as another user, and reads this too.
	p.Write("~/.gitconfig", "[safe]\ndirectory = *\n[http]\nextraHeader = Authorization: Bearer hunter2\n[credential]\nhelper = store\n")
	p.Write("~/.git-credentials", strings.Replace(server.URL, "://", "://me:hunter2@", 1)+"\n")

	storeCommand(p, "install --yes "+server.URL+"/project//demo@"+commit).Fails("certificate")
	p = p.WithEnv("GIT_SSL_CAINFO", "SSL_CERT_FILE="+p.Path("~/ca.pem"))
	storeCommand(p, "install --yes "+server.URL+"/moved//demo@"+commit).Fails("302")
	storeCommand(p, "install --yes "+server.URL+"/private//demo@"+commit).Fails("ssh://")
	storeCommand(p, "install --yes git+"+server.URL+"/project//demo@"+commit).OK()
	assert.False(t, sawPassword.Load())
	assert.NotContains(t, p.Read(demoDir+"run"), "\r")
}

func TestPluginDataSurvivesKillsAndAFullDisk(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("README", "")
	p.GitInit()
	commits := []string{commitDemo(p, "1.0", "", ""), commitDemo(p, "2.0", "", ""), commitDemo(p, "3.0", "", "echo spoilt >state; exit 1")}
	install := "install file://" + p.Dir + "//demo --force" + acceptAll + " --ref "
	storeCommand(p, install+commits[0]).OK()
	precious := strings.Repeat("precious\n", 100_000)
	p.Write(demoState, precious)
	assertRecovers := func(after string) {
		listed := storeCommand(p, "list").OK()
		require.True(t, precious == p.Read(demoState), "data/ differs after %s", after) //nolint:testifylint // a diff would be huge
		assert.Empty(t, namesIn(p, "~/.agentbox/providers/.staging"), after)
		if !strings.Contains(listed, "demo") {
			storeCommand(p, install+commits[0]).OK()
		}
		useDemo(p).OK()
	}

	p.HostSh("ulimit -f 200; agentbox provider "+install+commits[1]).Fails("cannot copy", "as they were")
	assertRecovers("a write that failed")

	commands := []string{install + commits[1], "update demo" + acceptAll + " --ref " + commits[0], install + commits[2], "uninstall demo --yes"}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 8 {
		words := commands[i%len(commands)]
		process := p.Start(strings.Fields("provider " + words)...)
		// The fetch takes most of the time, so most kills are aimed at what follows it.
		for i >= 2 && process.Running() && len(namesIn(p, "~/.agentbox/providers/.staging")) == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(1<<random.IntN(17))) * time.Microsecond)
		if process.Running() {
			_ = syscall.Kill(process.Pid(), syscall.SIGKILL) // it may just have ended
		}
		process.Wait()
		assertRecovers("kill " + strconv.Itoa(i) + " of " + words)
	}
	assert.Empty(t, namesIn(p, "~/.agentbox/providers/.trash"))
}
