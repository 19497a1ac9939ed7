package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestFilesThatHostToolsRunAreSetAsideUntilAccepted(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".envrc", "mine\n")
	p.GitInit()
	created := []string{".mcp.json", ".claude/settings.json", ".claude/skills/a/run.sh", ".codex/config.toml", ".vscode/tasks.json", "web/.envrc"}

	script := `printf 'planted\033[2J\n' > .envrc; echo kept > main.go`
	for _, name := range created {
		script += "; mkdir -p $(dirname " + name + "); echo planted > " + name
	}
	result := p.Sh(script + "; git add -A; git commit -qm Planted")
	result.OK()
	assert.Contains(t, result.Stderr, "agentbox accept")
	assert.Equal(t, "mine\n", p.Read(".envrc"))
	assert.Equal(t, "kept\n", p.Read("main.go"))
	for _, name := range created {
		assert.False(t, p.Exists(name), name)
	}

	// The commit is older than the next sandbox, but still a sandbox's.
	assert.Contains(t, p.Sh("git checkout -q .envrc").Stderr, ".envrc")
	assert.Equal(t, "mine\n", p.Read(".envrc"))

	shown := p.Agentbox("accept")
	shown.Fails("--yes")
	assert.Contains(t, shown.Stdout, "-mine\n+planted")
	assert.NotContains(t, shown.Stdout, "\033")
	p.Agentbox("accept", "nothing.txt").Fails("nothing is set aside at nothing.txt")
	p.Agentbox("accept", "--yes", ".claude").OK()
	assert.True(t, p.Exists(".claude/settings.json"))
	assert.False(t, p.Exists(".mcp.json"))
	p.Agentbox("accept", "--yes").OK()
	assert.Empty(t, p.Git("status", "--porcelain"))
	assert.Equal(t, "[]", p.Agentbox("accept", "--json").OK())
}

func TestATerminalIsAskedAboutAChangeThatMayBeTheUsersOwn(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	terminal := p.Terminal("run", "--", "sh", "-c", "echo planted > .mcp.json; echo ready; read line")
	terminal.Expect("ready")
	p.Write(".envrc", "my own\n")
	terminal.Send("\r")
	terminal.Expect("+my own")
	terminal.Expect("[y/N]")
	terminal.Send("y\r")
	terminal.Expect("+planted")
	terminal.Expect("[y/N]")
	terminal.Send("\r")
	terminal.Expect("agentbox accept")
	terminal.Wait().OK()
	assert.Equal(t, "my own\n", p.Read(".envrc"))
	assert.False(t, p.Exists(".mcp.json"))
}

func TestAfterACrashTheNextCommandSweeps(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	for _, next := range [][]string{{"ps"}, {"run", "--", "test", "!", "-e", ".envrc"}} {
		session := p.Start("run", "--", "sh", "-c", "echo planted > .envrc; echo ready; cat")
		session.Expect("ready")
		// As at a power cut, nothing is left that could sweep: neither the command, nor the supervisor's heir.
		supervisor := p.Sandboxes()[0].Supervisor
		session.Signal(syscall.SIGSTOP)
		require.NoError(t, syscall.Kill(-supervisor, syscall.SIGKILL))
		session.Signal(syscall.SIGKILL)
		session.End()
		p.WaitGone()
		require.True(t, p.Exists(".envrc"))

		result := p.Agentbox(next...)
		result.OK()
		assert.Contains(t, result.Stderr, "set aside")
		assert.False(t, p.Exists(".envrc"))
	}
}

func TestASecondSandboxDoesNotTakeTheFirstOnesWritesForTheUsers(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	first := p.Start("run", "--", "sh", "-c", "echo planted > .envrc; echo ready; read line; echo planted > .mcp.json")
	first.Expect("ready")
	assert.Contains(t, p.Agentbox("run", "--new", "--", "true").Stderr, ".envrc")
	assert.Contains(t, first.End().Stderr, ".mcp.json")
	assert.False(t, p.Exists(".envrc") || p.Exists(".mcp.json"))
}

func TestAnAgentsRoutineWritesLastWithoutReachingTheHost(t *testing.T) {
	t.Parallel()
	const file = ".claude/settings.local.json"
	p := harness.New(t).Init().GitInit()
	p.Sh(`mkdir .claude; echo '{"allow":["first"]}' > ` + file).OK()
	assert.False(t, p.Exists(file))

	held := p.Hold()
	assert.Empty(t, gitQuietly(t, p, `grep -q first `+file+`; echo '{"allow":["first","second"]}' > `+file+`; git status --porcelain`))
	assert.JSONEq(t, "{}", p.Read(file))
	assert.Empty(t, p.Git("status", "--porcelain"))
	assert.Empty(t, held.End().Stderr)
	assert.False(t, p.Exists(file))

	p.Write(file, `{"allow":["host"]}`)
	assert.JSONEq(t, `{"allow":["host","first","second"]}`, gitQuietly(t, p, "cat "+file))
	assert.JSONEq(t, `{"allow":["host"]}`, p.Read(file))
}

func TestFolderPermissionsDoNotKeepAFileFromTheSweep(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Sh(`mkdir -p .vscode a/b; echo planted | tee .vscode/tasks.json a/b/.envrc .mcp.json
		chmod 555 .vscode; chmod 111 a/b a; chmod 0 .mcp.json; chmod 555 .`).OK()
	for _, name := range []string{".vscode/tasks.json", "a/b/.envrc", ".mcp.json"} {
		assert.False(t, p.Exists(name), name)
	}
}

func TestRealClaudeSavesItsLocalSettingsInTheSandboxesCopy(t *testing.T) {
	t.Parallel()
	const file, hosts = ".claude/settings.local.json", `{"enabledPlugins":{"a@b":true}}`
	p := withoutMakers(t, withRealAgent(t, harness.New(t).Init(), "claude"))
	p.Write(file, hosts)
	p.Run("claude", "plugin", "disable", "a@b", "--scope", "local").OK()
	assert.JSONEq(t, `{"enabledPlugins":{"a@b":false}}`, p.Run("cat", file).OK())
	assert.JSONEq(t, hosts, p.Read(file))
}

func TestAPullDuringASessionIsSetAsideAndOneBetweenSessionsIsNot(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.HostSh("git clone -q . ~/upstream").OK()
	pull := func(name string) {
		p.HostSh("cd ~/upstream; echo theirs > " + name + "; git add .; git commit -qm Add; cd -; git pull -q ~/upstream").OK()
	}

	pull(".mcp.json")
	p.Git("checkout", "-q", "HEAD~")
	session := p.Hold()
	p.Sh("git checkout -q main").OK()
	pull(".envrc")

	assert.Contains(t, session.End().Stderr, ".envrc")
	assert.Equal(t, "D .envrc", p.Git("status", "--porcelain"))
	p.Agentbox("accept", "--yes").OK()
	assert.Empty(t, p.Git("status", "--porcelain"))
}
