package undo

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

type fixture struct {
	gittest.Folder
	t *testing.T
	p *Project
}

func newFixture(t *testing.T, folder func(testing.TB) gittest.Folder) fixture {
	st := state.Dir(gittest.Home(t).Path(".agentbox"))
	f := fixture{Folder: folder(t), t: t}
	require.NoError(t, os.Mkdir(f.Path(".agentbox"), 0o755))
	var err error
	f.p, err = Open(t.Context(), ui.Standard(), st, f.Dir)
	require.NoError(t, err)
	t.Cleanup(f.p.Close)
	return f
}

func (f fixture) checkpoint() checkpoint.Checkpoint {
	c, err := f.p.Create(f.t.Context(), "")
	require.NoError(f.t, err)
	return c
}

func (f fixture) plan(target checkpoint.Checkpoint, paths ...string) *Plan {
	plan, err := f.p.Plan(f.t.Context(), target, paths)
	require.NoError(f.t, err)
	return plan
}

func (f fixture) undo(target checkpoint.Checkpoint, paths ...string) Result {
	result, err := f.p.Apply(f.t.Context(), f.plan(target, paths...))
	require.NoError(f.t, err)
	return result
}

func (f fixture) remove(names ...string) {
	for _, name := range names {
		require.NoError(f.t, os.RemoveAll(f.Path(name)))
	}
}

func (f fixture) files() map[string]string {
	files := map[string]string{}
	require.NoError(f.t, filepath.WalkDir(f.Dir, func(path string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = f.Read(path[len(f.Dir):])
		}
		files[path] = fmt.Sprint(info.Mode(), content)
		return err
	}))
	return files
}

func (f fixture) git() string {
	return f.Git("fsck", "--no-dangling") + f.Git("status", "--porcelain", "--branch") + f.Git("for-each-ref") + f.Git("stash", "list")
}

func TestUndoRestoresAnyTreeAndCanBeReversed(t *testing.T) {
	f := newFixture(t, gittest.Temp)
	outside := gittest.Temp(t)
	name := rapid.SampledFrom([]string{"a", "b", "a/a", "a/b", "a/a/a", "b/line\nbreak", "b/" + strings.Repeat("n", 255)})
	scramble := func(t *rapid.T) {
		for range rapid.IntRange(1, 5).Draw(t, "steps") {
			path := f.Path(name.Draw(t, "name"))
			for dir := filepath.Dir(path); dir != f.Dir; dir = filepath.Dir(dir) {
				if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
					path = dir
				}
			}
			require.NoError(t, os.RemoveAll(path))
			switch rapid.IntRange(0, 4).Draw(t, "kind") {
			case 1:
				require.NoError(t, os.Symlink(outside.Dir, path))
			case 2:
				require.NoError(t, os.WriteFile(path, rapid.SliceOf(rapid.Byte()).Draw(t, "content"), rapid.SampledFrom([]fs.FileMode{0o400, 0o644, 0o755}).Draw(t, "mode")))
			case 3, 4:
				require.NoError(t, os.Mkdir(path, rapid.SampledFrom([]fs.FileMode{0o700, 0o755}).Draw(t, "mode")))
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		f.remove("a", "b")
		scramble(t)
		scramble(t)
		before, target := f.files(), f.checkpoint()
		scramble(t)
		after := f.files()
		result := f.undo(target)
		require.Equal(t, before, f.files())
		f.undo(result.Before)
		require.Equal(t, after, f.files())
		entries, _ := os.ReadDir(outside.Dir)
		require.Empty(t, entries)
	})
}

func TestAWriteAfterTheSafetyCheckpointIsKept(t *testing.T) {
	f := newFixture(t, gittest.Temp)
	f.Write("file", "start")
	target := f.checkpoint()
	f.Write("file", "sandbox")
	f.Write("new", "sandbox")
	plan := f.plan(target)
	f.Write("file", "at last")
	f.Write("new", "at last")
	w := &writer{ctx: t.Context(), store: f.p.Store, root: f.Dir}
	require.NoError(t, w.restoreFiles(plan.files))
	assert.Equal(t, "start", f.Read("file"))
	kept, _ := filepath.Glob(f.Path("*.before-undo-*"))
	require.Len(t, kept, 2)
	assert.Equal(t, "at last", f.Read(filepath.Base(kept[0])))
	assert.Len(t, w.notes, 2)
}

func TestACommitAfterTheSafetyCheckpointIsNotOverwritten(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	target := f.checkpoint()
	f.Commit("one", "")
	plan := f.plan(target)
	f.Git("commit", "-q", "--allow-empty", "-m", "At last")
	tip := f.Git("rev-parse", "HEAD")
	w := &writer{ctx: t.Context(), store: f.p.Store, root: f.Dir}
	assert.ErrorIs(t, w.restoreRepo(plan.repos[0], ""), errMoved)
	assert.Equal(t, tip, f.Git("rev-parse", "HEAD"))
}

func TestBranchesComeBackAfterTheirCommitsWerePruned(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Git("tag", "-a", "-m", "Release", "v1")
	f.Git("switch", "-qc", "topic")
	f.Commit("topic.txt", "work")
	f.Git("switch", "-q", "main")
	before, target := f.git(), f.checkpoint()
	f.Git("branch", "-qD", "topic")
	f.Git("tag", "-d", "v1")
	f.Git("switch", "-qc", "topic/next")
	f.Commit("next.txt", "")
	f.Git("reflog", "expire", "--expire=now", "--all")
	f.Git("gc", "-q", "--prune=now")
	after := f.git()
	result := f.undo(target)
	assert.Equal(t, before, f.git())
	assert.Equal(t, "work", f.Git("show", "topic:topic.txt"))
	f.undo(result.Before)
	assert.Contains(t, f.git(), after[:strings.Index(after, "\n")])
}

func TestAnUnfinishedMergeGoesAndALockOfAKilledUndoIsTakenOver(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Git("switch", "-qc", "topic")
	f.Commit("topic.txt", "")
	f.Git("switch", "-q", "main")
	before, target, index := f.git(), f.checkpoint(), f.Read(".git/index")
	f.Git("merge", "-q", "--no-ff", "--no-commit", "topic")

	f.Write(".git/index.lock", "the user's git is at work")
	_, err := f.p.Apply(t.Context(), f.plan(target))
	require.ErrorContains(t, err, "index.lock")
	f.Write(".git/index.lock", index[:20])
	require.NotEmpty(t, f.plan(target).Steps, "there is something left to do")
	f.undo(target)
	assert.Equal(t, before, f.git())
	assert.NoFileExists(t, f.Path(".git/MERGE_HEAD"))
}

func TestSubmodulesAndNestedRepositoriesComeBackWithNothingThatRuns(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Git("-c", "protocol.file.allow=always", "submodule", "-q", "add", gittest.Repo(t).Dir, "libs/one")
	f.Git("commit", "-qm", "Add a submodule")
	f.Git("clone", "-q", gittest.Repo(t).Dir, "nested")
	f.Git("-C", "nested", "config", "core.fsmonitor", "touch "+f.Path("marker"))
	f.Write("nested/.git/hooks/post-checkout", "#!/bin/sh\n")
	target := f.checkpoint()
	f.remove(".git", "libs", "nested", "README", ".agentbox")

	result := f.undo(target)
	assert.Equal(t, "?? nested/", f.Git("status", "--porcelain"))
	for _, dir := range []string{"libs/one", "nested"} {
		assert.Empty(t, f.Git("-C", dir, "fsck")+f.Git("-C", dir, "status", "--porcelain"))
		assert.Equal(t, "hello", f.Git("-C", dir, "show", "origin/main:README"))
	}
	assert.NoFileExists(t, f.Path("marker"))
	assert.NoFileExists(t, f.Path("nested/.git/hooks/post-checkout"))
	assert.Contains(t, strings.Join(result.Notes, "\n"), "core.fsmonitor")
}

func TestLinksInTheGitFolderAreNotFollowed(t *testing.T) {
	for _, name := range []string{".git", ".git/refs", ".git/refs/heads", ".git/refs/heads/main", ".git/objects", ".git/index"} {
		t.Run(name, func(t *testing.T) {
			f, outside := newFixture(t, gittest.Repo), gittest.Temp(t)
			before, target := f.git(), f.checkpoint()
			f.remove(name)
			require.NoError(t, os.Symlink(outside.Dir, f.Path(name)))
			require.NotEmpty(t, f.plan(target).Steps)
			f.undo(target)
			entries, _ := os.ReadDir(outside.Dir)
			assert.Empty(t, entries)
			aside, _ := filepath.Glob(f.Path(name + ".before-undo-*"))
			for _, link := range aside {
				require.NoError(t, os.Remove(link))
			}
			assert.Equal(t, before, f.git())
		})
	}
}

func TestAPathBringsBackItsFoldersAndNothingElse(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Commit("a/b/wanted", "wanted")
	f.Commit("a/other", "")
	target := f.checkpoint()
	f.Git("rm", "-rq", "a")
	f.Git("commit", "-qm", "Remove")
	f.undo(target, "a/b/wanted")
	assert.Equal(t, "?? a/b/wanted", f.Git("status", "--porcelain", "-uall"))
}

func TestGitAppliesThePatch(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Commit("crlf.txt", "one\r\ntwo\r\n")
	f.Commit("tab\tand ü.txt", "no line end")
	f.Commit("tool", "tool\n")
	target := f.checkpoint()
	f.Write("crlf.txt", "one\r\nthree\r\n")
	f.Write("tab\tand ü.txt", "still none")
	f.Write("with space.txt", "+++ \n")
	f.remove("README")
	require.NoError(t, os.Chmod(f.Path("tool"), 0o755))
	diff, err := f.p.Since(t.Context(), target)
	require.NoError(t, err)
	var patch strings.Builder
	for _, change := range diff.Files() {
		file, err := f.p.Describe(change)
		require.NoError(t, err)
		require.NoError(t, file.WritePatch(&patch, false))
	}
	f.Write(".git/patch", patch.String())
	f.Git("apply", "--reverse", ".git/patch")
	assert.Empty(t, f.Git("status", "--porcelain"))
}
