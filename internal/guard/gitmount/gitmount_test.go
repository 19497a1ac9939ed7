package gitmount_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/guard/gitmount"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func plan(t *testing.T, dir state.ProjectDir, root string) (plan *gitmount.Plan, sources map[string]string) {
	plan, err := gitmount.New(t.Context(), dir, tree.Load(root, "", nil))
	require.NoError(t, err)
	sources = map[string]string{}
	for _, mount := range plan.Mounts {
		sources[mount.Target] = mount.Source
	}
	return plan, sources
}

func TestTheCopyFollowsTheHostAndKeepsTheSandboxesKeys(t *testing.T) {
	gittest.Home(t)
	repo, dir := gittest.Repo(t), state.ProjectDir(t.TempDir())
	repo.Git("config", "a.removed", "host")
	first, sources := plan(t, dir, repo.Dir)
	private := sources[repo.Path(".git/config")]
	repo.Git("config", "--file", private, "a.own", "sandbox")
	repo.Git("config", "--file", private, "a.both", "sandbox")
	repo.Git("config", "a.both", "host")
	repo.Git("config", "--unset", "a.removed")
	require.NoError(t, first.Refresh(t.Context()))
	assert.Equal(t, "a.own sandbox\na.both host", repo.Git("config", "--file", private, "--get-regexp", `^a\.`))

	require.NoError(t, os.WriteFile(private, []byte("[broken"), 0o600))
	require.NoError(t, first.CarryUpstreams(t.Context()))
	assert.Equal(t, "host", repo.Git("config", "--file", private, "a.both"))

	t.Setenv("PATH", "")
	_, again := plan(t, dir, repo.Dir)
	assert.Equal(t, sources, again, "an unchanged start needs no git")
}

func TestOnlyUpstreamsOnTheHostsRemotesGoBack(t *testing.T) {
	gittest.Home(t)
	repo := gittest.Repo(t)
	repo.Git("remote", "add", "origin", "https://example.com/a.git")
	repo.Git("branch", "--track", "deleted", "main")
	p, sources := plan(t, state.ProjectDir(t.TempDir()), repo.Dir)
	private := sources[repo.Path(".git/config")]
	repo.Git("config", "--file", private, "--remove-section", "branch.deleted")
	repo.Git("config", "--file", private, "remote.origin.url", "https://example.org/other.git")
	for branch, remote := range map[string]string{`v1."x`: "origin", "url": "https://example.org/other.git"} {
		repo.Git("config", "--file", private, "branch."+branch+".remote", remote)
		repo.Git("config", "--file", private, "branch."+branch+".merge", "refs/heads/x")
	}
	before, err := os.Stat(repo.Path(".git/config"))
	require.NoError(t, err)

	require.NoError(t, p.CarryUpstreams(t.Context()))
	assert.Equal(t, "branch.v1.\"x.remote origin\nbranch.v1.\"x.merge refs/heads/x", repo.Git("config", "--get-regexp", "^branch"))
	assert.NotContains(t, repo.Read(".git/config"), "example.org")
	after, err := os.Stat(repo.Path(".git/config"))
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after), "replacing the file would drop its cover")
}

func TestAGitFolderOutsideMustNameTheProject(t *testing.T) {
	gittest.Home(t)
	other, project := gittest.Repo(t), gittest.Temp(t)
	other.Git("worktree", "add", "--detach", "linked")
	project.Write("forged/HEAD", "ref: refs/heads/main\n")
	project.Write("forged/gitdir", project.Path(".git")+"\n")
	project.Write("forged/commondir", other.Path(".git")+"\n")
	for _, target := range []string{other.Path(".git"), other.Path(".git/worktrees/linked"), "forged"} {
		project.Write(".git", "gitdir: "+target+"\n")
		p, sources := plan(t, state.ProjectDir(t.TempDir()), project.Dir)
		assert.Equal(t, map[string]string{project.Path(".git"): project.Path(".git")}, sources)
		assert.Len(t, p.Notices, 1)
	}
}
