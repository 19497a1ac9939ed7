package worktree

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

type fixture struct {
	gittest.Folder
	t     *testing.T
	state state.Dir
	main  project.Project
	told  string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Folder: gittest.Repo(t), t: t, state: state.Dir(gittest.Temp(t).Path("state"))}
	f.Commit("a.txt", "a")
	f.Write(".agentbox/local.yml", "")
	f.main = f.at(f.Dir)
	return f
}

func (f *fixture) at(dir string) project.Project {
	p, err := project.At(dir, f.state)
	require.NoError(f.t, err)
	return p
}

func (f *fixture) open(name string) (Worktree, gittest.Folder) {
	w, err := Open(f.t.Context(), f.state, f.main, name, func(format string, args ...any) { f.told += fmt.Sprintf(format, args...) })
	require.NoError(f.t, err)
	folder := f.Folder
	folder.Dir = w.Project.Root
	return w, folder
}

func (f *fixture) survey(w Worktree) Work {
	work, err := w.Survey(f.t.Context())
	require.NoError(f.t, err)
	return work
}

func (f *fixture) remove(w Worktree) string {
	kept, err := w.Remove(f.t.Context(), f.state)
	require.NoError(f.t, err)
	assert.NoDirExists(f.t, w.Project.Root)
	return kept
}

func TestAnAcceptedNameIsABranchAndOneFolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "7", ".", "-", "_", "/", ".lock", "HEAD", "@", " "}), 0, 3).Draw(t, "parts"), "")
		if CheckName(name) == nil {
			assert.Equal(t, "/"+name, filepath.Join("/", filepath.Base(name)))
			assert.NoError(t, exec.Command("git", "check-ref-format", "--branch", name).Run())
		}
	})
}

func TestNoProgramOfTheRepositoryRunsAndLargeFilesAreReal(t *testing.T) {
	f := newFixture(t)
	pointer := func(content string) (text, object string) {
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", digest, len(content)),
			".git/lfs/objects/" + digest[:2] + "/" + digest[2:4] + "/" + digest
	}
	stored, object := pointer("large")
	absent, _ := pointer("not fetched")
	f.Commit("one.bin", stored)
	f.Commit("two.bin", absent)
	f.Write(object, "large")
	f.Commit(".gitattributes", "*.bin filter=lfs\n*.txt filter=crypt\n")
	marker := gittest.Temp(t).Path("ran")
	for _, key := range []string{"filter.lfs.process", "filter.crypt.smudge", "filter.crypt.clean", "core.fsmonitor"} {
		f.Git("config", key, "touch "+marker)
	}
	f.Git("config", "filter.crypt.required", "true")
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		require.NoError(t, os.WriteFile(f.Path(".git/hooks/"+hook), []byte("#!/bin/sh\ntouch "+marker), 0o700))
	}

	w, tree := f.open("fix")
	assert.Equal(t, "large", tree.Read("one.bin"))
	assert.Contains(t, f.told, "1 Git LFS files")
	assert.Contains(t, f.told, `stores them: "a.txt";`)
	assert.Empty(t, f.survey(w).Unsaved())
	tree.Write("one.bin", "LARGE")
	assert.Equal(t, []string{"one.bin"}, f.survey(w).Files)
	assert.Empty(t, f.remove(w))
	assert.NoFileExists(t, marker)
}

func TestSurveyFindsWorkThatStatusHides(t *testing.T) {
	f := newFixture(t)
	f.Git("config", "status.showUntrackedFiles", "no")
	w, tree := f.open("fix")
	tree.Git("switch", "--detach")
	tree.Commit("b.txt", "b")
	tree.Git("update-index", "--assume-unchanged", "a.txt")
	tree.Write("a.txt", "edited")
	tree.Write("new file", "")
	tree.Git("clone", "-q", f.Dir, "lib")
	tree.Git("add", "lib")
	tree.Git("commit", "-qm", "Add a submodule")
	assert.Equal(t, Work{Files: []string{"a.txt", "lib", "new file"}, Ahead: 2, Loose: 2}, f.survey(w))
}

func TestRemoveDeletesOnlyItsOwnMergedBranch(t *testing.T) {
	f := newFixture(t)
	f.Git("branch", "mine")
	mine, _ := f.open("mine")
	merged, _ := f.open("merged")
	ahead, tree := f.open("ahead")
	tree.Commit("b.txt", "b")
	require.NoError(t, os.RemoveAll(ahead.Project.Root))
	ahead, err := Find(f.state, f.main, "ahead")
	require.NoError(t, err)
	assert.True(t, ahead.Missing)
	assert.Equal(t, []string{"mine", "", "ahead"}, []string{f.remove(mine), f.remove(merged), f.remove(ahead)})
	assert.NotContains(t, f.Git("branch"), "merged")
	_, tree = f.open("ahead")
	assert.Equal(t, "b", tree.Read("b.txt"))
}

func TestOnlyAWorktreeThatNoSandboxCouldForgeInherits(t *testing.T) {
	f := newFixture(t)
	other, around := gittest.Temp(t), gittest.Temp(t)
	require.NoError(t, f.at(around.Dir).Prepare(f.state))
	add := func(dir string) project.Project {
		f.Git("worktree", "add", "-q", "--detach", dir)
		return f.at(dir)
	}
	honest := add(other.Path("real"))
	require.NoError(t, honest.Prepare(f.state))
	assert.Equal(t, f.main, f.at(honest.Root).Main())
	for _, dir := range []string{f.Path("inner"), other.Path("real/inner"), around.Path("inner"), around.Dir + "/deep/inner"} {
		assert.False(t, add(dir).IsWorktree(), dir)
	}
	other.Write("copy/.git", other.Read("real/.git"))
	assert.False(t, f.at(other.Path("copy")).IsWorktree())
	all, err := List(f.state, honest)
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.Equal(t, honest, all[0].Project)
}
