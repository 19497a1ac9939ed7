package project

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// IsWorktree reports whether the project inherits from another.
func (p Project) IsWorktree() bool { return p.MainRoot != "" }

// Main is the project whose config, approvals, network choices and caches this one uses: itself, unless it is a worktree.
func (p Project) Main() Project {
	if !p.IsWorktree() {
		return p
	}
	return Project{Root: p.MainRoot, ID: idOf(p.MainRoot)}
}

// Worktree is the worktree of p at a real path, which need not exist.
func (p Project) Worktree(root string) Project {
	return Project{Root: root, ID: idOf(root), MainRoot: p.Main().Root}
}

// mainRootOf returns the project that root is a worktree of. Git's two pointers
// prove nothing where a sandbox could have written the one in root, so only the
// state, which no sandbox reaches, can vouch for such a folder.
func mainRootOf(root string, st state.Dir) string {
	if !hostpath.Type(filepath.Join(root, ".git")).IsRegular() {
		return ""
	}
	repo, _ := hostgit.At(root)
	main := filepath.Dir(repo.Common)
	if !repo.IsLinked() || filepath.Base(repo.Common) != ".git" || !hostpath.Type(filepath.Join(main, ConfigDirName)).IsDir() ||
		hostpath.Contains(main, root) || hostpath.Contains(root, main) || exposes(main, st) != "" {
		return ""
	}
	if recorded, _ := os.ReadFile(st.Project(idOf(root)).WorktreeOf()); string(recorded) == main {
		return main
	}
	for dir := root; dir != "/"; dir = filepath.Dir(dir) {
		if hostpath.Exists(st.Project(idOf(dir)).Home()) {
			return ""
		}
	}
	return main
}

// Prepare makes what a sandbox of the project needs before it starts. The home
// also marks the project's folder as one that a sandbox may have written to.
func (p Project) Prepare(st state.Dir) error {
	dir := st.Project(p.ID)
	if p.IsWorktree() {
		// The folder is then read-only in the sandbox, as any untracked one. Git ignores it while it is empty.
		if err := os.Mkdir(p.ConfigDir(), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := statefile.WriteChanged(dir.WorktreeOf(), p.MainRoot); err != nil {
			return err
		}
	} else if err := os.Remove(dir.WorktreeOf()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.MkdirAll(dir.Home(), 0o700), p.Register(st))
}

// UnusedConfigFile names a file in a worktree's own .agentbox that is not as in the config it uses.
func (p Project) UnusedConfigFile(used Config) string {
	if !p.IsWorktree() {
		return ""
	}
	own, _ := Project{Root: p.Root}.ReadConfig() // it need not have one
	for _, name := range own.Names() {
		if !bytes.Equal(own.Text(name), used.Text(name)) {
			return name
		}
	}
	return ""
}
