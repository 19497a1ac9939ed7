package hostgit

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return Repo{}, false
	}
	repo := Repo{Top: dir, GitDir: gitDir, Common: gitDir}
	if common, ok := Pointer(filepath.Join(gitDir, "commondir"), ""); ok {
		repo.Common = common
	}
	return repo, true
}

// Pointer reads one of git's files that hold a path after a prefix, and returns the real path.
func Pointer(file, prefix string) (string, bool) {
	opened, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return "", false
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	data, err := io.ReadAll(io.LimitReader(opened, 8<<10))
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if err != nil || !ok || target == "" {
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
