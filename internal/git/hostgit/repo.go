package hostgit

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
)

// Repo is where a checkout keeps its git data. The paths come from files that
// a sandbox may have written: check them before mounting or changing anything.
type Repo struct {
	// Top holds the .git entry.
	Top string
	// GitDir holds HEAD and the index. Common holds the objects, the config and
	// the hooks; it is another folder only for a linked worktree.
	GitDir, Common string
}

// Find returns the checkout at or above dir, without running git.
func Find(dir string) (Repo, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if repo, ok := At(dir); ok || dir == filepath.Dir(dir) {
			return repo, ok
		}
	}
}

// At returns the checkout whose .git is in dir.
func At(dir string) (Repo, bool) {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := Pointer(gitDir, "gitdir: "); ok {
		gitDir = target
	}
	if !hostpath.Exists(filepath.Join(gitDir, "HEAD")) {
		return Repo{}, false
	}
	repo := Repo{Top: dir, GitDir: gitDir, Common: gitDir}
	if common, ok := Pointer(filepath.Join(gitDir, "commondir"), ""); ok {
		repo.Common = common
	}
	return repo, true
}

// IsLinked reports whether the checkout is a linked worktree that its repository names in turn.
func (r Repo) IsLinked() bool {
	if filepath.Dir(r.GitDir) != filepath.Join(r.Common, "worktrees") {
		return false
	}
	back, _ := Pointer(filepath.Join(r.GitDir, "gitdir"), "")
	return back == filepath.Join(r.Top, ".git")
}

// Branch names the branch that is checked out, if any. The name is untrusted text.
func (r Repo) Branch(ctx context.Context) string {
	name, _ := valueIn(filepath.Join(r.GitDir, "HEAD"), "ref: refs/heads/")
	if name == ".invalid" { // HEAD is kept in a reftable
		output, _ := Run(ctx, r.GitDir, "rev-parse", "--symbolic-full-name", "HEAD")
		_, name, _ = strings.Cut(strings.TrimSpace(string(output)), "refs/heads/")
	}
	return name
}

// valueIn reads one of git's files that hold one line after a prefix.
func valueIn(file, prefix string) (string, bool) {
	data, _, err := plainfile.Read(os.OpenFile, file, os.O_RDONLY|syscall.O_NOFOLLOW, 8<<10)
	value, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if err != nil || !ok || value == "" {
		return "", false
	}
	return value, true
}

// Pointer reads one of git's files that hold a path after a prefix, and returns the real path.
func Pointer(file, prefix string) (string, bool) {
	target, ok := valueIn(file, prefix)
	if !ok {
		return "", false
	}
	if !filepath.IsAbs(target) {
		// Not filepath.Join, which would resolve .. before the links.
		target = filepath.Dir(file) + "/" + target
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		return resolved, true
	}
	return filepath.Clean(target), true
}
