package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Remove deletes the worktree with all that is in it. It deletes the branch only
// if that was made for the worktree and is merged, and otherwise returns its name.
func (w Worktree) Remove(ctx context.Context, st state.Dir) (keptBranch string, err error) {
	main, err := mainRepo(w.Project)
	if err != nil {
		return "", err
	}
	branch := w.Repo.Branch(ctx)
	if !w.Missing {
		if err := nofollow.RemoveTree(w.Project.Root); err != nil {
			return branch, err
		}
	}
	entries, err := nofollow.Folder(main.Common).Parent(w.Repo.GitDir, false)
	if err == nil {
		err = errors.Join(entries.RemoveAll(filepath.Base(w.Repo.GitDir)), entries.Close())
	}
	if err != nil {
		return branch, err
	}
	_ = os.Remove(home(st, w.Project)) // only when it is empty

	own, _ := os.ReadFile(ownBranchFile(st, w.Project))
	_ = os.Remove(ownBranchFile(st, w.Project))
	tip := commitOf(ctx, main.Common, "refs/heads/"+branch)
	if branch == "" || branch != string(own) || branch == main.Branch(ctx) {
		return branch, nil
	}
	if ahead, err := w.count(ctx, tip, "--not", "HEAD"); err != nil || ahead > 0 {
		return branch, nil //nolint:nilerr // a branch that may be unmerged stays
	}
	_, err = main.Unfiltered(ctx, nil, "update-ref", "--no-deref", "-d", "refs/heads/"+branch, tip)
	return "", err
}
