package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func initQuietly(p *harness.Project, flags ...string) string {
	return p.Agentbox(append([]string{"init", "--yes", "--no-agents"}, flags...)...).OK()
}

func initListing(p *harness.Project, dir string) []string {
	return strings.Fields(p.Host("env", "LC_ALL=C", "ls", "-A", p.Path(dir)).OK())
}

// initBackup returns the folder that a command's output names as the backup.
func initBackup(t *testing.T, p *harness.Project, output string) string {
	t.Helper()
	backups := p.Path("~/.agentbox/backups/") + "/"
	_, rest, found := strings.Cut(output, backups)
	require.True(t, found, "no backup is named in: %s", output)
	return backups + strings.Fields(rest)[0]
}

func TestInitCopiesTheSkeletonWithItsEditsAndAddsWhatTheProjectNeeds(t *testing.T) {
	t.Parallel()
	first := harness.New(t)
	initQuietly(first, "--preset", "go")
	assert.Equal(t, initListing(first, "~/.agentbox/skeleton"), initListing(first, ".agentbox"))
	first.Write("~/.agentbox/skeleton/local.yml", "services: {agentbox: {environment: {FROM: template}}}\n")
	first.Write("~/.agentbox/skeleton/team.yml", "x-agentbox: {packages: [libpq-dev]}\n")
	first.HostSh("sed s/4096/999/ ~/.agentbox/skeleton/core.v1.yml > ~/core && mv ~/core ~/.agentbox/skeleton/core.v1.yml").OK()

	p := first.Another("second")
	for _, file := range []string{"web/app/package.json", "api/pyproject.toml", "old/node_modules/x/package.json", "vendor/lib/package.json", ".env"} {
		p.Write(file, "{}")
	}
	output := initQuietly(p)

	assert.Equal(t, []string{
		"Dockerfile.v1.agentbox", "core.v1.yml", "go.v1.yml", "local.yml", "masked-dirs", "masked-files", "node.v1.yml", "python.v1.yml", "team.yml",
	}, initListing(p, ".agentbox"))
	assert.False(t, p.Exists("~/.agentbox/skeleton/node.v1.yml"))
	assert.Equal(t, "api/.venv\nold/node_modules\nweb/app/node_modules", p.HostSh("grep -v '^#' .agentbox/masked-dirs").OK())
	assert.Contains(t, output, "Hidden from the sandbox: .env")
	assert.Contains(t, output, "harmless values in .env.sandbox")
	spec := p.Agentbox("inspect").OK()
	for _, edit := range []string{"FROM: template", "libpq-dev", "pids_limit: 999"} {
		assert.Contains(t, spec, edit)
	}
	p.HostSh("! grep -r " + p.Scratch + " .agentbox").OK()
}

func TestInitAgainRefreshesManagedFilesAndLeavesTheUsersAlone(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	initQuietly(p)
	core := p.Read(".agentbox/core.v1.yml")
	own := map[string]string{"local.yml": "# mine\r\n", "masked-dirs": "build\n", "masked-files": "", "db.v1.yml": "services: {}\n"}
	for name, content := range own {
		p.Write(".agentbox/"+name, content)
	}
	p.Write(".agentbox/core.v1.yml", core+"# edited\n")
	p.Write(".agentbox/rust.v0.yml", "superseded")
	p.Write("package.json", "{}")

	backup := initBackup(t, p, initQuietly(p))

	assert.Equal(t, core, p.Read(".agentbox/core.v1.yml"))
	assert.Equal(t, core+"# edited\n", p.Read(backup+"/core.v1.yml"))
	assert.False(t, p.Exists(".agentbox/rust.v0.yml"))
	assert.True(t, p.Exists(".agentbox/rust.v1.yml"))
	assert.True(t, p.Exists(".agentbox/node.v1.yml"))
	for name, content := range own {
		assert.Equal(t, content, p.Read(".agentbox/"+name))
	}
	p.Run("true").Fails("agentbox trust")
}

func TestInitAsksOnFirstUse(t *testing.T) {
	t.Parallel()
	const down, enter = "\x1b[B", "\r"
	p := harness.New(t)
	p.Write("go.mod", "module example.com/m\n")
	p.Write(".env", "KEY=1")
	p.Write("web/.env.local", "KEY=2")

	terminal := p.Terminal("init", "--no-agents")
	for _, step := range [][2]string{
		{"toolchains", down + "x" + enter}, {"reach", down + enter}, {"caches", "y"}, {"secret files", "x" + enter},
	} {
		terminal.Expect(step[0])
		terminal.Send(step[1])
	}
	terminal.Expect("Hidden from the sandbox: web/.env.local")
	terminal.Wait().OK()

	assert.Subset(t, initListing(p, "~/.agentbox/skeleton"), []string{"go.v1.yml", "node.v1.yml"})
	assert.Contains(t, p.Read(".agentbox/local.yml"), "mode: public")
	assert.Contains(t, p.Read(".agentbox/local.yml"), "host_caches: true")
	assert.True(t, strings.HasSuffix(p.Read(".agentbox/masked-files"), "\n!/.env\n"))
}

func TestInitWritesNothingAfterCtrlCOrABadChoice(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	terminal := p.Terminal("init")
	terminal.Expect("toolchains")
	terminal.Send("\x03")
	assert.Equal(t, 130, terminal.Wait().Status)
	p.Agentbox("init", "--preset", "go,cobol").Fails("cobol", "python")
	p.Agentbox("init", "--agent", "nobody").Fails("nobody", "claude")

	assert.False(t, p.Exists(".agentbox"))
	assert.False(t, p.Exists("~/.agentbox/skeleton"))
}

func TestInitRefusesFoldersThatExposeTheUser(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.In("/").Agentbox("init", "--yes").Fails("whole machine")
	p.In("~/").Agentbox("init", "--yes").Fails("home folder")
	p.In(p.Scratch).Agentbox("init", "--yes").Fails("contains")
	p.WithEnv("AGENTBOX_HOME="+p.Path("state")).Agentbox("init", "--yes").Fails("contains")

	p.Mkdir("~/elsewhere")
	p.Symlink(p.Path("~/elsewhere"), ".agentbox")
	p.Agentbox("init", "--yes", "--no-agents").Fails("not a real folder")
	assert.Empty(t, initListing(p, "~/elsewhere"))
}

func TestInitSkeletonStartsOverWithABackup(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	initQuietly(p, "--preset", "go")
	p.Write("~/.agentbox/skeleton/local.yml", "# mine")
	p.Write("~/.agentbox/skeleton/extra/notes", "notes")
	p.Agentbox("init", "skeleton", "--yes", "--no-agents").Fails("--force")

	backup := initBackup(t, p, initQuietly(p, "skeleton", "--force", "--preset", "rust"))

	assert.Equal(t, []string{"extra", "local.yml"}, initListing(p, backup))
	assert.Equal(t, "# mine", p.Read(backup+"/local.yml"))
	assert.True(t, p.Exists("~/.agentbox/skeleton/rust.v1.yml"))
	assert.False(t, p.Exists("~/.agentbox/skeleton/go.v1.yml"))
	assert.False(t, p.Exists("~/.agentbox/skeleton/extra/notes"))
	assert.True(t, p.Exists(".agentbox/go.v1.yml"), "projects stay as they are")
}

func TestCleanRemovesMasksAndCachesAndKeepsData(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("package.json", "{}")
	p = p.GitInit().WithEnv("PASSED=from-the-host")
	p.Init(harness.AllPresets).Configure("services: {agentbox: {volumes: ['data:/data'], environment: {A: $PASSED}}}\nvolumes: {data: {}}\n")
	stateHolds := func(text string) bool { return p.Host("grep", "-rq", text, p.Path("~/.agentbox/projects")).Status == 0 }
	p.Write("~/outside/file", "safe")
	p.Sh("echo own-hook > .git/hooks/pre-commit; echo talk > ~/history; mkdir ~/frozen; touch ~/frozen/x; chmod 500 ~/frozen; ln -s ~/outside ~/link").OK()
	history := "~/.agentbox/projects/" + p.ID() + "/home/history"
	p.Write(".agentbox/local.yml~", "earlier")
	p.Write(".agentbox/.local.yml.swp", "unsaved")
	p.Symlink("me@host.123", ".agentbox/.#local.yml")
	running := p.Hold()

	refused := p.Agentbox("clean")
	refused.Fails("--yes")
	assert.Contains(t, refused.Stdout, "mask volume")
	assert.Len(t, p.Volumes(), 3)
	assert.True(t, running.Running())
	assert.True(t, stateHolds("from-the-host"))

	backup := initBackup(t, p, p.Agentbox("clean", "--yes").OK())
	assert.Contains(t, p.Read(backup+"/local.yml"), "data:/data")
	assert.Equal(t, "earlier unsaved", p.Read(backup+"/local.yml~")+" "+p.Read(backup+"/.local.yml.swp"))
	assert.Equal(t, []string{".git", "package.json"}, initListing(p, "."))
	assert.False(t, stateHolds("from-the-host"))
	assert.True(t, stateHolds("own-hook"))
	assert.Empty(t, p.Containers())
	require.Len(t, p.Volumes(), 1)
	assert.True(t, strings.HasSuffix(p.Volumes()[0], "_data"))
	assert.True(t, p.Exists(history))

	p.Agentbox("clean", "--yes", "--volumes").OK()
	assert.Empty(t, p.Volumes())
	assert.False(t, p.Exists(history))
	assert.False(t, stateHolds("own-hook"))
	assert.Equal(t, "safe", p.Read("~/outside/file"))
}
