package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

type listedWorktree struct {
	Name, Path, Branch        string
	Changes, Ahead, Sandboxes int
}

func listWorktrees(t *testing.T, p *harness.Project) (all []listedWorktree) {
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox("worktree", "list", "--json").OK()), &all))
	return all
}

// Case 14.
func TestWorktreesHaveTheirOwnSandboxWithTheProjectsConfigAndCaches(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("src/a.txt", "a")
	p.Write(".gitignore", ".env\ndeps\n")
	p.GitInit().Init()
	p.Write(".env", "FROM_MAIN=yes\n")
	p.Write("~/shared/note", "shared")
	p.Write(".agentbox/masked-dirs", "deps\n")
	p.Configure(`services: {agentbox: {env_file: [.env], environment: {ROOT: "${AGENTBOX_PROJECT_PATH}"},
  volumes: ["cache:/cache", "../shared:/shared:ro", "./src:/source"]}}`)
	p.Agentbox("net", "allow", "docs.example.com").OK()
	p.Sh("echo warm > /cache/entry; touch deps/main ~/main")
	status := p.Git("status", "--porcelain")

	root := p.In("src").Agentbox("run", "--worktree", "fix", "--", "bash", "-ec", `
		test "$PWD" = "$ROOT/src"; cd ..; test ! -e deps/main; test ! -e ~/main; test ! -e "$0/src"
		test "$(cat /cache/entry /shared/note) $FROM_MAIN $(git branch --show-current)" = $'warm\nshared yes fix'
		! touch .agentbox/local.yml 2>/dev/null || exit 1
		touch deps/own /source/b.txt; git add -A; git commit -qm Fix; pwd`, p.Dir).OK()
	tree := p.Another(strings.TrimPrefix(root, p.Home+"/"))
	assert.Equal(t, "src/b.txt", p.Git("diff", "--name-only", "main", "fix"))
	assert.Equal(t, status, p.Git("status", "--porcelain"))
	assert.Contains(t, tree.Agentbox("net", "list").OK(), "docs.example.com")
	tree.Agentbox("init", "--yes").Fails("is a worktree")

	edit := p.Terminal("run", "--worktree", "fix", "--", "touch", "slip.txt")
	edit.Expect("`agentbox undo --worktree fix`")
	edit.Wait().OK()
	assert.Contains(t, p.Agentbox("diff", "--worktree", "fix", "--stat").OK(), "slip.txt")
	assert.Contains(t, p.Agentbox("undo", "--worktree", "fix", "--yes").Stderr, "`agentbox undo --worktree fix --to ")
	assert.False(t, tree.Exists("slip.txt"))
	p.Agentbox("undo", "--worktree", "", "--yes").Fails("worktree list")

	byHand := p.Another("by-hand")
	p.Git("worktree", "add", "-q", "-b", "manual", byHand.Dir)
	held := byHand.Hold()
	assert.Equal(t, "warm", byHand.In("src").Sh("cat /cache/entry").OK())
	assert.Equal(t, []listedWorktree{{"by-hand", byHand.Dir, "manual", 0, 0, 1}, {"fix", root, "fix", 0, 1, 0}}, listWorktrees(t, p))
	p.Agentbox("worktree", "remove", "--force", "by-hand").Fails("is running")
	held.End().OK()

	tree.Write("draft.txt", "unsaved")
	tree.Write(".env", "KEY=1")
	p.Agentbox("worktree", "remove", "by-hand", "fix").Fails("draft.txt", ".env", "--force")
	assert.False(t, byHand.Exists("."))
	assert.Contains(t, p.Agentbox("worktree", "remove", "--force", "fix").OK(), "Kept the branch fix")
	assert.False(t, tree.Exists("."))
	assert.Empty(t, listWorktrees(t, p))
	assert.Empty(t, tree.Volumes())
	assert.Len(t, p.Volumes(), 2)
	assert.Equal(t, "fix\nmain\nmanual", p.Git("branch", "--format=%(refname:short)"))
}

func TestAWorktreeMadeBesideARunningSandboxIsOutOfItsReach(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	held := p.Hold()
	p.Sh("git switch -qc planted; echo run > .envrc; git add .envrc; git commit -qm Plant; git switch -q main").OK()
	assert.Contains(t, p.Agentbox("run", "--worktree", "a", "git", "checkout", "planted", "--", ".envrc").Stderr, "set aside",
		"another checkout's sandbox made that commit")
	result := p.Agentbox("run", "--worktree", "a", "--", "bash", "-ec", "echo '# mine' >> .agentbox/local.yml; pwd")
	root := result.OK()
	assert.NotContains(t, result.Stderr, "set aside")
	p.Another(strings.TrimPrefix(root, p.Home+"/"))
	// A folder that a sandbox dresses up as a worktree inherits nothing.
	p.Sh(fmt.Sprintf("test ! -e %q; git worktree prune; git worktree add -q inner", root)).OK()
	assert.NotContains(t, held.End().Stderr, "set aside")
	p.In("inner").Run("true").Fails("not approved")

	result = p.Agentbox("run", "--worktree", "a", "--", "git", "branch", "--show-current")
	assert.Equal(t, "a", result.OK())
	assert.Contains(t, result.Stderr, "local.yml differs")
	for _, name := range []string{"", "-b", "../up", "a b", "HEAD"} {
		assert.Equal(t, 2, p.Agentbox("run", "--worktree="+name, "true").Status, name)
	}
	assert.Len(t, listWorktrees(t, p), 1)
}
