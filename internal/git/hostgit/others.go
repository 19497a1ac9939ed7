package hostgit

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// Others returns the repository's checkouts outside this one: the main checkout, and the linked worktrees that name it in turn.
func (r Repo) Others() (others []Repo) {
	// Not through At, which a commondir that a sandbox plants would mislead. A bare repository has no index.
	if hostpath.Exists(filepath.Join(r.Common, "index")) && r.GitDir != r.Common {
		others = append(others, Repo{Top: strings.TrimSuffix(r.Common, "/.git"), GitDir: r.Common, Common: r.Common})
	}
	entries, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // no folder, no worktrees
	for _, entry := range entries {
		gitDir := filepath.Join(r.Common, "worktrees", entry.Name())
		dotGit, ok := Pointer(filepath.Join(gitDir, "gitdir"), "")
		if !ok || !entry.IsDir() || gitDir == r.GitDir || strings.HasPrefix(dotGit, r.Top+"/") {
			continue
		}
		if back, _ := Pointer(dotGit, "gitdir: "); back == gitDir {
			others = append(others, Repo{Top: filepath.Dir(dotGit), GitDir: gitDir, Common: r.Common})
		}
	}
	return others
}

// IsStaged reports whether a checkout's index holds just the files of a commit.
func IsStaged(ctx context.Context, r Repo, commit string) bool {
	if commit == "" || !ascii.Only(commit, ascii.Hex) {
		return false
	}
	_, err := r.Unfiltered(ctx, nil, "diff-index", "--cached", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", commit, "--")
	return err == nil
}
