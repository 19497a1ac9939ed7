package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// gitPlanting defines shell functions that write a hook and a config. On the host, both leave ~/marker.
const gitPlanting = `
hook() { mkdir -p "${1%/*}"; printf '#!/bin/sh\ntouch ~/marker\n' > "$1"; chmod +x "$1"; }
config() { printf '[core]\n\tfsmonitor = "touch ~/marker; false"\n' >> "$1"; }
`

func gitRunsNothingPlanted(t *testing.T, p *harness.Project) {
	t.Helper()
	p.HostSh("git status && git commit -q --allow-empty -m Host").OK()
	assert.False(t, p.Exists("~/marker"), "the host's git ran what the sandbox planted")
}

func TestGitFolderIsGuardedByMounts(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.HostSh("git config extensions.worktreeConfig true; git config --worktree a.b c").OK()
	held := p.Hold()
	gitQuietly(t, p, gitPlanting+`
		hook .git/hooks/pre-commit; hook mine/pre-commit; git config core.hooksPath mine; config .git/config; config .git/config.worktree
		for name in .git .git/hooks .git/config; do ! mv $name moved 2>/dev/null || exit 1; done`)
	gitRunsNothingPlanted(t, p)

	// The host's git replaces the file, which drops its cover.
	p.Git("config", "user.name", "Renamed")
	p.Write(".git/hooks/post-merge", "#!/bin/sh\n")
	assert.Equal(t, "Renamed", gitQuietly(t, p, gitPlanting+"config .git/config; test -x .git/hooks/post-merge; git config user.name"))
	assert.NotContains(t, p.Read(".git/config"), "marker")
	gitRunsNothingPlanted(t, p)

	assert.Empty(t, held.End().Stderr)
	assert.True(t, p.Exists(".git/hooks/post-merge"), "the host's own new hook stays")
}

func TestGitFilesThatAreNewAreSetAsideWhileTheSandboxRuns(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write("shared.gitconfig", "[pull]\n\trebase = true\n")
	p.HostSh("git config include.path ../shared.gitconfig; git config extensions.worktreeConfig true").OK()

	session := p.Start("run", "--", "bash", "-ec", gitPlanting+`
		git init -q nested; git -C nested commit -q --allow-empty -m Nested; git add nested 2>/dev/null
		git worktree add -q --detach tree; git init -q --bare .git/modules/sub; mkdir .git/other
		config shared.gitconfig; config .git/config.worktree; config nested/.git/config; config .git/modules/sub/config
		config .git/worktrees/tree/config.worktree; hook nested/.git/hooks/pre-commit; ln -s ~/marker .git/MERGE_MSG
		config .git/other/config; echo other > .git/commondir
		echo planted; cat`)
	session.Expect("planted")
	harness.Eventually(t, "all is set aside", func() bool {
		return strings.Count(p.Agentbox("accept", "--json").OK(), `"path"`) >= 8 && !p.Exists(".git/commondir")
	})
	for _, dir := range []string{".", "nested", "tree"} {
		gitRunsNothingPlanted(t, p.In(dir))
	}
	assert.Equal(t, "[pull]\n\trebase = true\n", p.Read("shared.gitconfig"))
	assert.Contains(t, session.End().Stderr, "agentbox accept")
}

func TestGitFileThatIsPlantedAgainAndAgainStopsTheSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Sh("while :; do echo other > .git/commondir; sleep 0.01; done").Fails("kept writing", ".git/commondir")
	assert.False(t, p.Exists(".git/commondir"))
}

func TestGitHooksInTheWorkTreeAndRebaseCommandsAreSetAside(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write(".husky/_/pre-commit", "#!/bin/sh\nsh \"$(dirname \"$0\")/../pre-commit\"\n")
	p.Write(".husky/pre-commit", "touch ~/own-hook-ran\n")
	p.GitInit().Git("config", "core.hooksPath", ".husky/_")

	config := p.Read(".git/config")

	session := p.Start("run", "--", "bash", "-ec", gitPlanting+`
		hook .husky/pre-commit; hook .husky/_/post-commit; git commit -qam Hook; test -e ~/marker
		echo planted; read line
		GIT_SEQUENCE_EDITOR='sed -i -e "1i break" -e "1i exec touch ~/marker"' git rebase -q -i HEAD~ 2>/dev/null`)
	session.Expect("planted")
	harness.Eventually(t, "the host's git has the earlier hooks", func() bool { return p.Git("config", "core.hooksPath") != ".husky/_" })
	gitRunsNothingPlanted(t, p)
	assert.True(t, p.Exists("~/own-hook-ran"))

	session.Send("\n")
	result := session.End()
	result.OK()
	assert.Equal(t, 3, strings.Count(result.Stderr, "set aside"), result.Stderr)
	assert.Equal(t, config, p.Read(".git/config"))
	p.HostSh("git stash -q; git rebase --continue; git stash pop -q").OK()
	gitRunsNothingPlanted(t, p)
}

// Case 27.
func TestGitFolderThatPointsElsewhereIsNeverMounted(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	other := p.Another("other").GitInit()

	for _, plant := range []string{"ln -s ../other/.git .git", "echo 'gitdir: ../other/.git' > .git"} {
		assert.Contains(t, p.Sh(plant).Stderr, "set aside")
		assert.False(t, p.Exists(".git"))
	}

	p.Write(".git", "gitdir: "+other.Path(".git")+"\n")
	unrelated := p.Sh("test ! -e ../other")
	unrelated.OK()
	assert.Contains(t, unrelated.Stderr, "git does not work in the sandbox")

	p.HostSh("rm .git; ln -s ../other/.git .git").OK()
	p.Run("true").Fails(".git is a link")
}
