package hostgit

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Outside returns the git folder outside the project that belongs to it: the
// main one of a linked worktree, or a submodule's. A sandbox may have written
// the project's .git, so the folder counts only if it names the project in turn.
func Outside(ctx context.Context, cache state.ProjectDir, root string) string {
	repo, found := At(root)
	if !found || hostpath.Contains(root, repo.GitDir) || resolved(repo.GitDir) != repo.GitDir {
		return ""
	}
	if repo.Common != repo.GitDir {
		if repo.IsLinked() {
			return repo.Common
		}
		return ""
	}
	file, config := cache.Path("git", "worktree.json"), filepath.Join(repo.GitDir, "config")
	top, known := statcache.Load[string](file, config)
	if !known {
		sources := statcache.Sources{}
		sources.Add(config)
		output, _ := Run(ctx, "/", "config", "--file", config, "core.worktree") // fails when it is not set
		top = strings.TrimSuffix(string(output), "\n")
		_ = statcache.Store(file, config, sources, top)
	}
	if !filepath.IsAbs(top) {
		top = filepath.Join(repo.GitDir, top)
	}
	if resolved(top) == root {
		return repo.GitDir
	}
	return ""
}

// resolved is empty for a path that does not exist.
func resolved(path string) string {
	path, _ = filepath.EvalSymlinks(path)
	return path
}
