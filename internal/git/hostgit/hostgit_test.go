package hostgit_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestRunStartsNoProgramThatTheRepositoryNames(t *testing.T) {
	home := gittest.Home(t)
	repo := gittest.Repo(t)
	home.Write("mark", "#!/bin/sh\ntouch "+home.Path("marker")+"\n")
	repo.Write(".git/info/attributes", "* filter=x diff=x\n")
	for _, key := range []string{"core.fsmonitor", "core.pager", "pager.ls-files", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "remote.origin.uploadpack"} {
		repo.Git("config", key, home.Path("mark"))
	}
	repo.Git("config", "remote.origin.url", home.Dir)
	repo.Git("config", "remote.origin.promisor", "true")

	for _, args := range [][]string{{"ls-files", "--stage"}, {"cat-file", "blob", "HEAD:README"}, {"rev-list", "--all"}} {
		_, err := hostgit.Run(t.Context(), repo.Dir, args...)
		require.NoError(t, err)
	}
	_, err := hostgit.Run(t.Context(), repo.Dir, "cat-file", "blob", "1111111111111111111111111111111111111111")
	require.Error(t, err)
	_, err = hostgit.Run(t.Context(), repo.Dir, "status")
	require.ErrorContains(t, err, "may run programs")
	assert.NoFileExists(t, home.Path("marker"))

	repo.Git("ls-files", "--stage")
	assert.FileExists(t, home.Path("marker"), "plain git runs it")
}

func TestTrackedRunsGitOnlyWhenTheIndexChanged(t *testing.T) {
	gittest.Home(t)
	repo := gittest.Repo(t)
	repo.Commit("app/.agentbox/local.yml", "x")
	repo.Write("app/.env", "secret")
	cache := state.ProjectDir(t.TempDir())
	ask := func() map[string]hostgit.ObjectID {
		tracked, err := hostgit.Tracked(t.Context(), cache, repo.Path("app"), ".agentbox", ".env")
		require.NoError(t, err)
		return tracked
	}
	first := ask()
	assert.NotEmpty(t, first[".agentbox"])
	assert.Empty(t, first[".env"])

	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	assert.Equal(t, first, ask())
	t.Setenv("PATH", path)

	repo.Git("add", "app/.env")
	assert.True(t, ask()[".env"].Names("blob", []byte("secret")))
	assert.False(t, ask()[".env"].Names("blob", []byte("other")))
}

func TestFindFollowsALinkedWorktree(t *testing.T) {
	gittest.Home(t)
	repo, linked := gittest.Repo(t), gittest.Temp(t)
	repo.Git("worktree", "add", "-q", linked.Path("topic"))
	found, ok := hostgit.Find(linked.Path("topic/deep"))
	require.True(t, ok)
	assert.Equal(t, hostgit.Repo{Top: linked.Path("topic"), GitDir: repo.Path(".git/worktrees/topic"), Common: repo.Path(".git")}, found)
}
