// Package gittest makes scratch repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder is a scratch folder.
type Folder struct {
	t   testing.TB
	Dir string
}

// Temp returns an empty folder with no link in its path.
func Temp(t testing.TB) Folder {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return Folder{t, dir}
}

// Home gives the test a home of its own, with a git identity.
func Home(t testing.TB) Folder {
	home := Temp(t)
	t.Setenv("HOME", home.Dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_COUNT", "0")
	home.Write(".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
	return home
}

// Repo returns a repository with one commit on main.
func Repo(t testing.TB) Folder {
	repo := Temp(t)
	repo.Git("init", "-q", "-b", "main")
	repo.Commit("README", "hello\n")
	return repo
}

// Path joins a name to the folder.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Git runs git in the folder, with no precautions, and returns its trimmed output.
func (f Folder) Git(args ...string) string {
	f.t.Helper()
	output, err := exec.CommandContext(f.t.Context(), "git", append([]string{"-C", f.Dir}, args...)...).CombinedOutput()
	require.NoError(f.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// Write writes a file, which is executable if it is a script.
func (f Folder) Write(name, content string) {
	f.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.Path(name)), 0o755))
	require.NoError(f.t, os.WriteFile(f.Path(name), []byte(content), mode))
}

// Read returns a file's content.
func (f Folder) Read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.Path(name))
	require.NoError(f.t, err)
	return string(data)
}

// Commit writes and commits a file.
func (f Folder) Commit(name, content string) {
	f.t.Helper()
	f.Write(name, content)
	f.Git("add", name)
	f.Git("commit", "-q", "-m", "Change "+name)
}
