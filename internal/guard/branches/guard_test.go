package branches_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/guard/branches"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// checkouts returns a main checkout, and a linked one with the guard of its sandbox.
func checkouts(t *testing.T) (main, linked gittest.Folder, guard *branches.Guard) {
	gittest.Home(t)
	main, linked = gittest.Repo(t), gittest.Temp(t)
	main.Git("worktree", "add", "-q", "-b", "topic", linked.Dir)
	linked.Commit("theirs", "1")
	repo, _ := hostgit.At(linked.Dir)
	return main, linked, branches.New(repo, nofollow.Folder(repo.Common), func(string) {})
}

func TestWhatACheckoutDoesToItsOwnBranchStays(t *testing.T) {
	main, _, guard := checkouts(t)
	main.Commit("mine", "1")
	for _, command := range [][]string{
		{"commit", "--amend", "-m", "Other"},
		{"rebase", "topic"},
		{"reset", "--soft", "HEAD~"},
		{"commit", "-m", "Again"},
		{"reflog", "delete", "HEAD@{0}"},
		{"gc"},
		{"branch", "-m", "trunk"},
		{"switch", "-c", "next", "topic"},
		{"switch", "--detach"},
		{"branch", "-D", "next"},
		{"switch", "--orphan", "empty"},
	} {
		main.Git(command...)
		refs := main.Git("for-each-ref")
		assert.Empty(t, guard.Check(t.Context()), command)
		assert.Equal(t, refs, main.Git("for-each-ref"), command)
	}
}

func TestAMoveFromOutsideGoesBackToTheCheckoutsLatestCommit(t *testing.T) {
	main, linked, guard := checkouts(t)
	for _, command := range [][]string{
		{"update-ref", "refs/heads/main", "main~"},
		{"update-ref", "-d", "refs/heads/main"},
		{"symbolic-ref", "refs/heads/main", "refs/heads/topic"},
		{"symbolic-ref", "HEAD", "refs/heads/main"},
	} {
		main.Commit("mine", command[1]+command[2]) // the guard has not seen it yet
		tip := main.Git("rev-parse", "HEAD")
		main.Git("pack-refs", "--all")
		if linked.Git(command...); command[1] == "HEAD" {
			linked.Commit("theirs", "2")
		}
		assert.Len(t, guard.Check(t.Context()), 1, command)
		assert.Equal(t, tip, main.Git("rev-parse", "HEAD"), command)
	}
}

func TestACommitByAToolThatKeepsNoReflogStays(t *testing.T) {
	main, _, guard := checkouts(t)
	main.Write("mine", "1")
	main.Git("add", "mine")
	commit := main.Git("commit-tree", "-m", "Mine", "-p", "HEAD", main.Git("write-tree"))
	main.Write(".git/refs/heads/main", commit+"\n")
	assert.Empty(t, guard.Check(t.Context()))
	assert.Equal(t, commit, main.Git("rev-parse", "HEAD"))
}

func TestALinkAmongTheRefsIsNotFollowed(t *testing.T) {
	main, _, guard := checkouts(t)
	tip, elsewhere := main.Git("rev-parse", "HEAD"), gittest.Temp(t)
	require.NoError(t, os.RemoveAll(main.Path(".git/refs/heads")))
	require.NoError(t, os.Symlink(elsewhere.Dir, main.Path(".git/refs/heads")))
	notices := guard.Check(t.Context())
	require.Len(t, notices, 1)
	assert.Contains(t, notices[0], "git update-ref HEAD "+tip)
	assert.NoFileExists(t, elsewhere.Path("main"))
}
