package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestOnlyTheProjectIsMountedAndAtItsHostPath(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("in.txt", "from the host")
	p.Write("~/private.txt", "not for the sandbox")
	p.Write("~/neighbour/file", "not for the sandbox")

	out := p.Sh(`pwd; cat in.txt; echo from inside >out.txt; test ! -e ~/private.txt; test ! -e ~/neighbour; echo kept >~/note`)

	assert.Equal(t, p.Dir+"\nfrom the host", out.OK())
	assert.Equal(t, "from inside\n", p.Read("out.txt"))
	assert.False(t, p.Exists("~/note"))
	assert.Equal(t, "kept", p.Sh("cat ~/note").OK(), "the sandbox's own home lasts between runs")
}

func TestConfigFolderIsReadOnlyUnlessGitTracksIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t).GitInit().Init()
	local := p.Read(".agentbox/local.yml")

	for _, change := range []string{"echo >>.agentbox/local.yml", "touch .agentbox/new.yml", "rm .agentbox/local.yml", "mv .agentbox moved"} {
		p.Sh(change).Fails()
	}
	assert.Equal(t, local, p.Read(".agentbox/local.yml"))

	p.HostSh("git add --force .agentbox && git commit -qm 'Track the config'").OK()
	p.Sh("echo '# a change' >>.agentbox/local.yml").OK()
	assert.Equal(t, local+"# a change\n", p.Read(".agentbox/local.yml"))
}

func TestEveryComposeFileIsMergedWithLocalLast(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".env", "FROM_DOTENV=read\n")
	p.Write("data/file", "mounted")
	p.Write(".agentbox/a.yml", "services:\n  agentbox:\n    environment: {A: a, B: a, C: a}\n")
	p.Write(".agentbox/z.yml", "services:\n  agentbox:\n    environment: {B: z, C: z}\n")
	p.Configure(`services:
  agentbox:
    environment:
      C: local
      ROOT: ${AGENTBOX_PROJECT_PATH}
      DOTENV: ${FROM_DOTENV:-unread}
    volumes:
      - ./data:/data:ro
`)

	assert.Equal(t, "a z local "+p.Dir+" unread mounted", p.In("data").Sh(`echo $A $B $C $ROOT $DOTENV $(cat /data/file)`).OK())
}

// Field case 7.
func TestProjectsWithTheSameNameShareNothing(t *testing.T) {
	t.Parallel()
	user := harness.New(t)
	job, play := user.Another("job/api"), user.Another("play/api")
	for _, p := range []*harness.Project{job, play} {
		p.Write("package.json", "{}")
		p.Init().Hold()
	}

	job.Sh("touch /tmp/mark node_modules/mark ~/mark").OK()

	play.Sh("test ! -e /tmp/mark; test ! -e node_modules/mark; test ! -e ~/mark; test ! -e " + job.Dir).OK()
	assert.NotEqual(t, job.Containers(), play.Containers())
	require.NotEmpty(t, job.Volumes())
	for _, volume := range job.Volumes() {
		assert.NotContains(t, play.Volumes(), volume)
	}
}

// Field case 8.
func TestAnyFolderNameWorks(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"My App", "shop.example", "a:b", "cost$usd", "${HOME}", `it's,"quoted"#1`, "-プロジェクト"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t).Another(name)
			p.Write("file", "here")
			p.Write(name+"/package.json", "{}")
			p.GitInit().Init()

			out := p.Run("sh", "-ec", `pwd; cat file; touch "./$1/node_modules/inside"; git status --porcelain -- file`, "sh", name)

			assert.Equal(t, p.Dir+"\nhere", out.OK())
			assert.False(t, p.Exists(name+"/node_modules/inside"), "the mask is missing")
		})
	}
}

// Field case 9.
func TestSymlinkAndSubfolderLeadToTheSameSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Mkdir("src/deep")
	p.Symlink(p.Dir, "~/link")
	p.In("~/link/src").Hold()
	token := sandboxToken(p)

	for start, want := range map[string]string{"~/link": ".", "src/deep": "src/deep", "~/link/src/deep": "src/deep"} {
		assert.Equal(t, token, sandboxToken(p.In(start)), start)
		assert.Equal(t, p.Path(want), p.In(start).Sh("pwd").OK(), start)
	}
	assert.Len(t, p.Containers(), 1)
}

// Field case 11.
func TestGitStatusIsTheSameBeforeDuringAndAfterARun(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("web/package.json", "{}")
	p.Write("tracked.txt", "one\n")
	p.Write(".gitignore", ".env\n")
	p.GitInit()
	p.Write(".env", "TOKEN=marker\n")
	p.Write("tracked.txt", "two\n")
	p.Write("untracked.txt", "new\n")
	p.Init()
	const status = "git status --porcelain --untracked-files=all"
	before := p.HostSh(status).OK()

	session := p.Hold()
	assert.Equal(t, before, p.HostSh(status).OK(), "on the host, during")
	assert.Equal(t, before, p.Sh(status).OK(), "inside")
	session.End().OK()
	assert.Equal(t, before, p.HostSh(status).OK(), "after")

	staged := p.Sh("git add -A; " + status)
	assert.Contains(t, staged.OK(), "A  untracked.txt")
	assert.Empty(t, staged.Stderr)
	assert.Equal(t, staged.OK(), p.HostSh(status).OK())
}

// Field case 25.
func TestDockerContextWorksWithNoDockerCommand(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().WithEnv("DOCKER_HOST")
	p.Host("docker", "context", "create", "elsewhere", "--docker", "host="+harness.DockerHost()).OK()
	p.Host("docker", "context", "create", "stopped", "--docker", "host=unix://"+p.Path("~/absent.sock")).OK()
	p.Host("docker", "context", "use", "elsewhere").OK()
	bare := p.WithEnv("PATH=" + p.Path("~/empty"))

	assert.Equal(t, "works", bare.Run("echo", "works").OK())
	bare.WithEnv("DOCKER_CONTEXT=stopped").Run("true").Fails("absent.sock")
}

func TestStateFolderCanBeMovedToALongPath(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p = p.WithEnv("AGENTBOX_HOME=" + p.Path("~/a-folder-whose-name-is-long/enough-that-no-socket-below-it/has-a-path-that-fits-in-an-address")).Init()
	session := p.Hold()

	assert.Equal(t, sandboxToken(p), sandboxToken(p.In(".agentbox")))
	assert.False(t, p.Exists("~/.agentbox"))
	session.End().OK()
}

func TestConfigOfAnotherVersionRefusesToRun(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	core := p.HostSh("ls .agentbox/core.v*.yml").OK()

	for _, other := range []string{".agentbox/core.v0.yml", ".agentbox/core.v999.yml"} {
		require.NoError(t, os.Rename(p.Path(core), p.Path(other)))
		core = other
		p.Run("true").Fails("agentbox upgrade")
	}
	assert.Empty(t, p.Containers())
}

func TestRunWithNoConfigOffersInitOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().Another("fresh")

	p.Run("true").Fails("agentbox init")
	declined := p.Terminal("run", "--", "true")
	declined.Expect("[Y/n]")
	declined.Send("n\r")
	assert.NotZero(t, declined.Wait().Status)
	assert.False(t, p.Exists(".agentbox"))

	accepted := p.Terminal("run", "--", "sh", "-c", "echo $((6 * 7)) inside")
	accepted.Expect("[Y/n]")
	accepted.Send("y\r")
	accepted.Expect("42 inside")
	accepted.Wait().OK()
	assert.True(t, p.Exists(".agentbox/local.yml"))
}
