// Package worktree makes, lists and removes the git worktrees that inherit from
// a project. A sandbox can write to the repository, so nothing here runs a
// program that it names. It imports nothing heavy (see package quickrun).
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const maxNameLength = 64

// ErrNotFound means that no worktree has a name.
var ErrNotFound = errors.New("this project has no worktree")

// Worktree is a linked worktree of a project.
type Worktree struct {
	// Name is that of its folder.
	Name    string
	Project project.Project
	Repo    hostgit.Repo
	// Missing is true if its folder was deleted.
	Missing bool
}

// CheckName accepts what is both a branch's name and a folder's, and neither an option nor a path.
func CheckName(name string) error {
	switch {
	case len(name) > maxNameLength || !ascii.IsName(name, ascii.Alphanumeric, "._-"):
		return fmt.Errorf("a worktree's name starts with a letter or digit, and has up to %d letters, digits, dots, dashes and underscores", maxNameLength)
	case strings.EqualFold(name, "HEAD") || strings.Contains(name, "..") || strings.HasSuffix(name, ".") || strings.HasSuffix(name, ".lock"):
		return errors.New("git does not accept that as a branch's name; choose another")
	}
	return nil
}

// mainRepo returns the repository whose main checkout is the project.
func mainRepo(p project.Project) (hostgit.Repo, error) {
	root := p.Main().Root
	repo, found := hostgit.At(root)
	if dotGit := filepath.Join(root, ".git"); !found || repo.Common != dotGit || hostpath.RealPath(dotGit) != dotGit {
		return repo, fmt.Errorf("%s has no .git folder, so it has no worktrees; run `git init` there, or `agentbox init` at the top of the repository's main checkout", root)
	}
	return repo, nil
}

// home is the folder for the project's new worktrees.
func home(st state.Dir, p project.Project) string {
	return filepath.Join(hostpath.RealPath(st.Worktrees()), strings.TrimPrefix(p.Main().Name(), "agentbox-"))
}

// List returns the worktrees that inherit from the project, or from the one that it inherits from.
func List(st state.Dir, p project.Project) ([]Worktree, error) {
	main, err := mainRepo(p)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(filepath.Join(main.Common, "worktrees")) // no folder, no worktrees
	var all []Worktree
	for _, entry := range entries {
		gitDir := filepath.Join(main.Common, "worktrees", entry.Name())
		dotGit, ok := hostgit.Pointer(filepath.Join(gitDir, "gitdir"), "")
		if !ok || hostpath.RealPath(gitDir) != gitDir {
			continue
		}
		root := filepath.Dir(dotGit)
		w := Worktree{Name: filepath.Base(root), Project: p.Worktree(root), Repo: hostgit.Repo{Top: root, GitDir: gitDir, Common: main.Common}}
		_, err := os.Lstat(root)
		w.Missing = errors.Is(err, os.ErrNotExist) && filepath.Dir(root) == home(st, p)
		found, _ := project.At(root, st)
		if repo, _ := hostgit.At(root); w.Missing || found == w.Project && repo == w.Repo {
			all = append(all, w)
		}
	}
	slices.SortFunc(all, func(a, b Worktree) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// Find returns the worktree with a name or a path. Of several with the name, it takes the one that Create made.
func Find(st state.Dir, p project.Project, name string) (Worktree, error) {
	all, err := List(st, p)
	if err != nil {
		return Worktree{}, err
	}
	all = slices.DeleteFunc(all, func(w Worktree) bool { return w.Name != name && w.Project.Root != name })
	if ours := slices.IndexFunc(all, func(w Worktree) bool { return filepath.Dir(w.Project.Root) == home(st, p) }); ours >= 0 {
		return all[ours], nil
	}
	switch len(all) {
	case 0:
		return Worktree{}, fmt.Errorf("%w %q; see `agentbox worktree list`", ErrNotFound, name)
	case 1:
		return all[0], nil
	}
	return Worktree{}, fmt.Errorf("both %s and %s are named %s; use the path of the one you mean", all[0].Project.Root, all[1].Project.Root, name)
}

// commitOf resolves a revision. It is empty if there is no such commit.
func commitOf(ctx context.Context, gitDir, revision string) string {
	output, _ := hostgit.Run(ctx, gitDir, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	return strings.TrimSpace(string(output))
}

// ownBranchFile holds the name of the branch that was made for a worktree.
func ownBranchFile(st state.Dir, p project.Project) string {
	return st.Project(p.ID).Path("own-branch")
}
