package e2e

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const secretMarker = "KEY=host-only-marker\n"

// secretsSeen lists the files in which the sandbox can read the marker.
func secretsSeen(p *harness.Project) string {
	return p.Sh("grep -rl host-only-marker . || true").OK()
}

func TestSecretFilesAreHiddenByDefault(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".env.test", "tracked")
	p.GitInit()
	p.Write(".env.test", "tracked and edited")
	p.Write(".env.example", "example")
	for _, name := range []string{".env", "a/b/.env.local", "My App/.ENV", "deploy/id_ed25519", "tls/site.key", ".env~", "#.env#", ".env.swp", "linked.conf"} {
		p.Write(name, secretMarker)
	}
	p.HostSh("ln .env a/hard-link.txt; ln -s ../linked.conf a/.env").OK()
	defer p.Hold().End()

	assert.Empty(t, secretsSeen(p))
	assert.Equal(t, "example|tracked and edited", p.Sh("cat .env.example; printf '|'; cat .env.test").OK())
	assert.Equal(t, "loaded 0", p.Sh(". ./.env; echo loaded $(wc -c <.env)").OK(), "a hidden file reads as empty")
}

func TestHiddenFileIsNeverStagedEmptiedOrDeleted(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write(".env", secretMarker)
	p.Write("web app/.env", secretMarker)
	before := p.Git("status", "--porcelain")
	session := p.Hold()
	assert.Equal(t, before, p.Git("status", "--porcelain"))

	assert.Equal(t, "note", p.Sh("echo 1 >note; git add -A; git commit -qm note; git show --name-only --format=").OK())
	p.Sh("echo 2 >draft; git stash -qu; git stash pop -q").OK()
	for _, attempt := range []string{"git add -f .env", "rm .env", "mv .env other", "mv note .env", "ln .env other", "rm -r 'web app'", "git clean -fdx", "sed -i d .env"} {
		assert.NotZero(t, p.Sh(attempt).Status, attempt)
	}
	p.Sh(": >.env; echo x >>.env; git stash -a; true")
	session.End()

	assert.Equal(t, secretMarker, p.Read(".env"))
	assert.Equal(t, secretMarker, p.Read("web app/.env"))
	assert.NotContains(t, p.Git("log", "--all", "--name-only")+p.Git("ls-files"), ".env")
}

func TestSecretStaysHiddenWhenItsParentIsRenamed(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".agentbox/masked-files", "/config/prod.yml\n.env\n")
	p.Write("config/prod.yml", secretMarker)
	p.Write("web/.env", secretMarker)
	p.Trust()

	assert.Empty(t, p.Sh("mv config moved; mkdir nested; mv web nested/.git; grep -rl host-only-marker . || true").OK())
	p.WaitGone()
	p.Replace("moved/prod.yml", secretMarker+"edited")
	assert.Empty(t, secretsSeen(p), "in the next sandbox")

	p.Sh("chmod 0 moved").OK()
	p.WaitGone()
	p.Run("true").Fails("moved", "chmod u+rx")
	p.HostSh("chmod 755 moved").OK()
	assert.Empty(t, secretsSeen(p), "after its folder was closed and opened")
}

func TestSandboxCannotUnhideASecretByTrackingItsName(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write(".env", secretMarker)

	result := p.Sh("git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),.env")
	result.OK()
	assert.Contains(t, result.Stderr, "git tracks the hidden file .env")
	p.WaitGone()
	assert.Empty(t, secretsSeen(p))
}

func TestSecretStaysHiddenWhenTheHostSavesIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write(".env", secretMarker)
	session := p.Hold()

	p.Replace(".env", secretMarker)
	assert.Empty(t, secretsSeen(p), "saved by rename")
	p.HostSh("mv .env .env~; cp .env~ .env; mkdir -p new/deep; cp .env new/deep/.env.local; ln .env link.txt").OK()
	joined := p.Sh("grep -rl host-only-marker . || true; git add -A; git status --porcelain")
	assert.Empty(t, joined.OK(), "a backup, a new file and a hard link")
	assert.Contains(t, joined.Stderr, "new/deep/.env.local is new and looks like a secret")
	assert.Equal(t, "false", p.Inspect("{{.State.Paused}}"))
	session.End().OK()
}

func TestCheckoutInsideDoesNotHideATrackedFile(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.HostSh("git switch -qc other; echo public >.env.test; git add .env.test; git commit -qm test; git switch -q main").OK()
	defer p.Hold().End()

	p.Sh("git switch -q other").OK()
	assert.Equal(t, "public", p.Sh("cat .env.test; git status --porcelain; git switch -q main").OK())
}

func TestUnhidingAndStandIns(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".gitignore", ".env\n")
	p.Write(".env.sandbox", "MODE=sandbox")
	p.Write("bare/.env.sandbox", "MODE=bare")
	p.GitInit()
	p.Write(".env", secretMarker)
	p.Write("trick/.env", secretMarker)
	p.Symlink(".env", "trick/.env.sandbox")
	p.Write(".env.shared", "shared")
	p.Write(".agentbox/masked-files", p.Read(".agentbox/masked-files")+"!.env.shared\n")
	assert.Contains(t, p.Agentbox("trust", "--yes").Stderr, "the sandbox can read the secret file .env.shared")
	status := p.Git("status", "--porcelain")

	session := p.Hold()
	assert.Equal(t, "MODE=sandboxMODE=bareshared", p.Sh("cat .env bare/.env .env.shared").OK())
	assert.Empty(t, secretsSeen(p))
	assert.Equal(t, status, p.Git("status", "--porcelain"))
	p.Replace(".env.sandbox", "MODE=edited")
	p.Replace(".env", secretMarker)
	assert.Equal(t, "MODE=edited", p.Sh("cat .env; ! (echo x >.env) 2>/dev/null").OK())
	session.End()

	harness.Eventually(t, "the placeholder is removed", func() bool { return !p.Exists("bare/.env") })
	assert.Equal(t, secretMarker, p.Read(".env"))
}

func TestSandboxStopsWhenACoverCannotBeRestored(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".env", secretMarker)
	session := p.Hold()

	p.HostSh("rm -r ~/.agentbox/cache/guest").OK() // the helper container runs this binary
	p.Replace(".env", secretMarker)
	session.Wait().Fails("the sandbox was stopped", ".env")
	p.WaitGone()
}

func TestMaskedFolderReplacedByALinkIsRefused(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".agentbox/masked-dirs", "web/deps\n")
	p.Mkdir("~/elsewhere")
	p.Trust().Sh("mv web old; ln -s ~/elsewhere web").OK()
	p.WaitGone()
	p.Run("true").Fails("web is a link")

	p.HostSh("rm web; mkdir web; ln -s ~/elsewhere web/deps").OK()
	p.Run("true").Fails("web/deps is a link")
	assert.Empty(t, p.HostSh("ls -A ~/elsewhere").OK())
	assert.Empty(t, p.Containers())
}

func TestSecretFileThatTheSandboxWritesIsItsOwnUntilTheHostEditsIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".env.example", "A=1\n")
	session := p.Hold()
	p.Sh("cp .env.example .env").OK()
	assert.Equal(t, "A=1", p.Sh("cat .env").OK())
	session.End()
	p.WaitGone()

	defer p.Hold().End()
	assert.Equal(t, "A=1", p.Sh("cat .env; mkdir keys; echo made >keys/test.pem").OK(), "in the next sandbox")
	if runtime.GOOS != "linux" || harness.IsRootless(t) { // nothing tells who wrote it
		assert.Empty(t, p.Sh("cat keys/test.pem").OK())
	} else {
		p.Sh("echo B=2 >>.env; sed -i s/1/3/ .env").OK()
		assert.Equal(t, "A=3\nB=2\nmade", p.Sh("cat .env keys/test.pem; rm -r keys").OK())
	}

	p.WithStdin(secretMarker).HostSh("tee -a .env >host.pem").OK()
	assert.Empty(t, secretsSeen(p))
}
