package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Open returns the worktree with a name, and makes it if there is none. A new branch starts at from's HEAD.
func Open(ctx context.Context, st state.Dir, from project.Project, name string, tell func(format string, args ...any)) (Worktree, error) {
	lock, err := statefile.Lock(st.Project(from.Main().ID).Path("worktrees.lock"))
	if err != nil {
		return Worktree{}, fmt.Errorf("cannot write the project's state: %w", err)
	}
	defer lock.Close()
	w, err := Find(st, from, name)
	switch {
	case errors.Is(err, ErrNotFound):
		if w, err = create(ctx, st, from, name, tell); err != nil {
			return w, fmt.Errorf("cannot make the worktree %s: %w", name, err)
		}
	case w.Missing:
		err = fmt.Errorf("%s was deleted, and git still lists it; run `agentbox worktree remove %s` first", w.Project.Root, name)
	}
	return w, err
}

func create(ctx context.Context, st state.Dir, from project.Project, name string, tell func(string, ...any)) (Worktree, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return Worktree{}, hostgit.ErrNoGit
	}
	repo, _ := hostgit.At(from.Root)
	w := Worktree{Name: name, Project: from.Worktree(filepath.Join(home(st, from), name))}
	root := w.Project.Root
	if hostpath.Exists(root) {
		return w, fmt.Errorf("%s exists, and is not a worktree of this project; move it away, or run `git worktree repair` in it", root)
	}
	// The lock keeps a running sandbox, which cannot see the folder, from pruning it.
	add := []string{"worktree", "add", "--quiet", "--no-checkout", "--lock"}
	isNew, start := commitOf(ctx, repo.GitDir, "refs/heads/"+name) == "", commitOf(ctx, repo.GitDir, "HEAD")
	switch {
	case !isNew:
		add = append(add, "--", root, name)
	case start == "":
		return w, errors.New("the repository has no commit to start from; make one first")
	default:
		add = append(add, "-b", name, "--", root, start)
	}
	if err := os.MkdirAll(filepath.Dir(root), 0o700); err != nil {
		return w, err
	}
	if _, err := repo.Unfiltered(ctx, nil, add...); err != nil {
		return w, err
	}
	w.Repo, _ = hostgit.At(root)
	err := w.Project.Prepare(st)
	if err == nil && isNew {
		err = os.WriteFile(ownBranchFile(st, w.Project), []byte(name), 0o600)
	}
	if err == nil {
		tell("making the worktree %s, on %s branch %s", root, map[bool]string{true: "the new", false: "your"}[isNew], name)
		err = w.checkOut(ctx, tell)
	}
	if err != nil {
		_, undoErr := w.Remove(context.WithoutCancel(ctx), st)
		return w, errors.Join(err, undoErr)
	}
	return w, nil
}

func (w Worktree) checkOut(ctx context.Context, tell func(string, ...any)) error {
	if _, err := w.Repo.Unfiltered(ctx, nil, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"); err != nil {
		return err
	}
	missing, err := w.fillInLargeFiles(ctx)
	if missing > 0 {
		tell("this repository lacks the content of %d Git LFS files; `git lfs pull` in the worktree fetches it", missing)
	}
	if err != nil {
		return err
	}
	others, err := hostgit.Run(ctx, w.Repo.Top, "ls-files", "-z", "--", ":(exclude,attr:filter=lfs)", ":(exclude,attr:!filter)", ":(exclude,attr:-filter)")
	if names := hostgit.Fields(others); len(names) > 0 {
		tell("no filter was run, so these files are as git stores them: %s; to run it, delete them and use `git restore` in the worktree", some(names))
	}
	return err
}

// some names the first few of a list.
func some(names []string) string {
	const shown = 5
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	return ui.ListOf(quoted, len(names))
}
