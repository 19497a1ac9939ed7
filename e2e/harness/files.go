package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Path resolves a name as all methods do: absolute, ~/ for Home, or else relative to Dir.
func (p *Project) Path(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return filepath.Join(p.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

// Mkdir creates a folder and its parents as the user.
func (p *Project) Mkdir(name string) {
	p.t.Helper()
	path := p.Path(name)
	if p.Exists(path) {
		return
	}
	p.Mkdir(filepath.Dir(path))
	require.NoError(p.t, os.Mkdir(path, 0o755))
	require.NoError(p.t, os.Chown(path, p.User.UID, p.User.GID))
}

// Write writes a file in place as the user, with its parents. Content that starts with #! is executable.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	path := p.Path(name)
	p.Mkdir(filepath.Dir(path))
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	// A script cannot be executed while another test's fork holds it open for writing.
	syscall.ForkLock.RLock()
	err := os.WriteFile(path, []byte(content), mode)
	syscall.ForkLock.RUnlock()
	require.NoError(p.t, err)
	require.NoError(p.t, os.Chown(path, p.User.UID, p.User.GID))
}

// Replace saves a file as many editors do: by renaming a new one over it.
func (p *Project) Replace(name, content string) {
	p.t.Helper()
	draft := filepath.Join(p.Scratch, "draft")
	p.Write(draft, content)
	require.NoError(p.t, os.Rename(draft, p.Path(name)))
}

// Symlink creates a link as the user.
func (p *Project) Symlink(target, name string) {
	p.t.Helper()
	path := p.Path(name)
	p.Mkdir(filepath.Dir(path))
	require.NoError(p.t, os.Symlink(target, path))
	require.NoError(p.t, os.Lchown(path, p.User.UID, p.User.GID))
}

// Read returns a file's content.
func (p *Project) Read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.Path(name))
	require.NoError(p.t, err)
	return string(content)
}

// Exists reports whether anything has that name, a broken link included.
func (p *Project) Exists(name string) bool {
	_, err := os.Lstat(p.Path(name))
	return err == nil
}

// Foreign lists what in Scratch belongs to someone other than the user, such as a folder that Docker made.
func (p *Project) Foreign() []string {
	var foreign []string
	_ = filepath.WalkDir(p.Scratch, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != p.User.UID {
			foreign = append(foreign, path)
		}
		return nil
	})
	return foreign
}

func (p *Project) removeScratch() {
	if p.t.Failed() {
		logs, _ := filepath.Glob(p.Path("~/.agentbox/projects/*/supervisor.log"))
		for _, path := range logs {
			if log, _ := os.ReadFile(path); len(log) > 0 {
				p.t.Logf("%s:\n%s", path, log)
			}
		}
	}
	// A supervisor may still be tidying up.
	assert.Eventually(p.t, func() bool {
		_ = filepath.WalkDir(p.Scratch, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && !IsRoot() {
				_ = os.Chmod(path, 0o700) // Go's module cache is read-only
			}
			return nil
		})
		return os.RemoveAll(p.Scratch) == nil
	}, patience, 50*time.Millisecond, "cannot remove %s", p.Scratch)
}
