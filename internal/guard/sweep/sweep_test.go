package sweep_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/guard/gitmount"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// world is a project with no mounts, so that each write reaches the host's files.
type world struct {
	gittest.Folder
	t       testing.TB
	state   state.Dir
	project project.Project
	masked  []string
}

func newWorld(t testing.TB) world {
	home, repo := gittest.Home(t), gittest.Repo(t)
	return world{repo, t, state.Dir(home.Path(".agentbox")), project.Project{Root: repo.Dir, ID: "test"}, nil}
}

func (w world) guard() *sweep.Guard { return sweep.New(w.state, w.project) }

func (w world) sandbox() sweep.Sandbox {
	index, err := tree.Open(w.Dir, "", w.masked)
	require.NoError(w.t, err)
	return sweep.Sandbox{
		Tree: index, Masked: w.masked, AgentFiles: []string{".mcp.json", ".claude/{skills,hooks}/**"},
		Plan: func() (gitconfig.Links, []remount.Mount, error) { return gitconfig.Links{}, nil, nil },
	}
}

// session runs work as a sandbox would, and returns the paths that were set aside.
func (w world) session(work func()) (paths []string) {
	guard := w.guard()
	_, err := guard.Begin(w.t.Context(), w.sandbox())
	require.NoError(w.t, err)
	work()
	require.NoError(w.t, guard.End(w.t.Context()))
	items, err := guard.News(0)
	require.NoError(w.t, err)
	for _, item := range items {
		paths = append(paths, item.Path)
	}
	return paths
}

func (w world) acceptAll() (notices string) {
	items, err := w.guard().List()
	require.NoError(w.t, err)
	for _, item := range items {
		notice, err := w.guard().Accept(item)
		require.NoError(w.t, err)
		notices += notice
	}
	return notices
}

func (w world) link(target, name string) { require.NoError(w.t, os.Symlink(target, w.Path(name))) }

func TestWhichFilesCount(t *testing.T) {
	w := newWorld(t)
	counted := []string{".ENVRC", ".Claude/Skills/a/b.sh", ".vſcode/tasks.json", "a/b/.envrc", "app.code-workspace", "mise.local.toml", ".config/mise/conf.d/a.toml", "x\xff/.envrc"}
	assert.ElementsMatch(t, counted, w.session(func() {
		for _, name := range append(counted, "envrc", ".vscode/extensions.json", ".claude/notes.md", "node_modules/a/.vscode/tasks.json", "config", "docs/HEAD") {
			w.Write(name, "planted")
		}
	}))
}

func TestOnlyTheHostsCommitsVouch(t *testing.T) {
	w := newWorld(t)
	w.Commit(".envrc", "old\n")
	w.Commit(".envrc", "new\n")
	assert.Empty(t, w.session(func() { w.Write(".envrc", "old\r\n") }))

	assert.Equal(t, []string{".envrc"}, w.session(func() {
		w.Commit(".envrc", "planted\n")
		w.Git("update-ref", "refs/remotes/origin/main", "HEAD")
		w.Commit("README", "more")
	}))
	w.Commit("README", "the host builds on the sandbox's commit")
	w.Git("branch", "by-the-host", "HEAD~2")
	assert.Equal(t, []string{".envrc"}, w.session(func() { w.Git("checkout", ".envrc") }))

	w.Commit(".envrc", "later\n")
	w.Write(".envrc", "uncommitted\n")
	assert.Empty(t, w.session(func() { w.Git("checkout", ".envrc") }))
}

func TestAForgedObjectDoesNotVouch(t *testing.T) {
	w := newWorld(t)
	object := func(revision string) string {
		id := w.Git("rev-parse", revision)
		return ".git/objects/" + id[:2] + "/" + id[2:]
	}
	assert.Equal(t, []string{".envrc"}, w.session(func() {
		w.Commit(".envrc", "planted\n")
		genuine, forged := object("HEAD~^{tree}"), w.Read(object("HEAD^{tree}"))
		require.NoError(t, os.Remove(w.Path(genuine)))
		w.Write(genuine, forged)
	}))
}

func TestANewLinkIsSetAsideButNotItsTarget(t *testing.T) {
	w := newWorld(t)
	w.Write(".vscode/tasks.json", "mine")
	w.Write("src/settings.json", "source")
	assert.Equal(t, []string{".vscode"}, w.session(func() {
		require.NoError(t, os.RemoveAll(w.Path(".vscode")))
		w.link("src", ".vscode")
	}))
	assert.Equal(t, "mine", w.Read(".vscode/tasks.json"))
	assert.Equal(t, "source", w.Read("src/settings.json"))
}

func TestTheTargetOfTheHostsLinkIsGuarded(t *testing.T) {
	w := newWorld(t)
	w.link("scripts/mcp", ".mcp.json")
	w.Git("add", ".mcp.json")
	w.Git("commit", "-m", "Link")
	require.NoError(t, os.Remove(w.Path(".mcp.json")))
	w.Write("scripts/env", "mine")
	w.link("scripts/env", ".envrc")
	w.link("../../scripts/hook", ".git/hooks/pre-commit")
	assert.ElementsMatch(t, []string{"scripts/env", "scripts/hook", "scripts/mcp"}, w.session(func() {
		w.Git("checkout", ".mcp.json")
		for _, name := range []string{"env", "hook", "mcp", "other"} {
			w.Write("scripts/"+name, "planted")
		}
	}))
	assert.Equal(t, "mine", w.Read(".envrc"))
}

func TestWhatCannotBeStoredIsRenamed(t *testing.T) {
	w := newWorld(t)
	w.Write(".envrc", "mine")
	assert.Len(t, w.session(func() {
		require.NoError(t, os.Truncate(w.Path(".envrc"), 1<<34))
		require.NoError(t, syscall.Mkfifo(w.Path(".mcp.json"), 0o600))
	}), 2)
	assert.Equal(t, "mine", w.Read(".envrc"))
	assert.NoFileExists(t, w.Path(".mcp.json"))
	w.acceptAll()
	assert.FileExists(t, w.Path(".mcp.json"))
}

func TestAFileIsRenamedWhenStoringFails(t *testing.T) {
	w := newWorld(t)
	guard := w.guard()
	_, err := guard.Begin(t.Context(), w.sandbox())
	require.NoError(t, err)
	require.NoError(t, os.Rename(w.state.Project("test").Path("guard", "content"), w.Path("content")))
	require.NoError(t, os.WriteFile(w.state.Project("test").Path("guard", "content"), nil, 0o600))
	w.Write(".envrc", "planted")
	require.Error(t, guard.End(t.Context()))
	assert.NoFileExists(t, w.Path(".envrc"))
	w.acceptAll()
	assert.Equal(t, "planted", w.Read(".envrc"))
}

func TestGitFoldersAreFoundWhereverTheyHide(t *testing.T) {
	w := newWorld(t)
	w.Git("config", "core.hooksPath", "hooks")
	const planted = "[core]\n\tfsmonitor = ./x\n"
	assert.ElementsMatch(t, []string{"bare/config", "sub/.git", ".git/modules/a/b/config", ".git/logs/HEAD", "tree/hooks/pre-commit"}, w.session(func() {
		w.Git("worktree", "add", "--detach", "tree")
		w.Write("tree/hooks/pre-commit", "#!/bin/sh\n")
		for _, dir := range []string{"bare", ".git/hidden", ".git/modules/a/b"} {
			w.Git("init", "--bare", dir)
			w.Write(dir+"/config", planted)
		}
		for _, name := range []string{"HEAD", "objects", "refs"} {
			w.Write(".git/modules/a/"+name, "")
		}
		w.Write("sub/.git", "gitdir: ../.git/hidden\n")
		require.NoError(t, os.Remove(w.Path(".git/logs/HEAD")))
		w.link("../../../profile", ".git/logs/HEAD")
	}))
}

func TestAMaskedFolderIsSweptOnceItWasReplaced(t *testing.T) {
	w := newWorld(t)
	w.masked = []string{"web/node_modules"}
	w.Write("web/node_modules/a/.git/hooks/pre-commit", "the host's")
	assert.Empty(t, w.session(func() {}))
	assert.Contains(t, w.session(func() {
		require.NoError(t, os.Rename(w.Path("web"), w.Path("moved")))
		w.Write("web/node_modules/b/.git/hooks/pre-commit", "planted")
	}), "web/node_modules/b/.git/hooks/pre-commit")
}

func TestOnlySettingsThatRunProgramsLeaveAConfig(t *testing.T) {
	w := newWorld(t)
	w.Git("config", "core.editor", "mine")
	assert.Equal(t, []string{".git/config"}, w.session(func() {
		w.Git("config", "user.name", "Kept")
		w.Git("config", "core.editor", "planted")
	}))
	assert.Equal(t, "Kept mine", w.Git("config", "user.name")+" "+w.Git("config", "core.editor"))

	w.Git("config", "user.name", "Later")
	assert.Empty(t, w.session(func() { w.acceptAll() }))
	assert.Equal(t, "Later planted", w.Git("config", "user.name")+" "+w.Git("config", "core.editor"))
}

func TestAcceptKeepsAnEditThatItReplaces(t *testing.T) {
	w := newWorld(t)
	w.session(func() { w.Write(".envrc", "planted") })
	w.Write(".envrc", "edited since")
	_, backup, _ := strings.Cut(w.acceptAll(), " is in ")
	kept, err := os.ReadFile(backup)
	require.NoError(t, err)
	assert.Equal(t, "edited since", string(kept))
	assert.Equal(t, "planted", w.Read(".envrc"))
}

// BenchmarkUnchangedProject measures what a start and a session's end cost with 1,000 files.
func BenchmarkUnchangedProject(b *testing.B) {
	w := newWorld(b)
	for i := range 1000 {
		w.Write(fmt.Sprintf("dir%d/file%d.go", i/10, i), "")
	}
	w.Commit(".vscode/tasks.json", "{}")
	box, dir := w.sandbox(), w.state.Project(w.project.ID)
	box.Plan = func() (gitconfig.Links, []remount.Mount, error) {
		plan, err := gitmount.New(b.Context(), dir, tree.Load(w.Dir, "", nil))
		require.NoError(b, err)
		user, err := gitconfig.ReadUser(b.Context(), dir, w.Dir)
		return user.Links, plan.Mounts, err
	}
	begin := func() *sweep.Guard {
		guard := w.guard()
		_, err := guard.Begin(b.Context(), box)
		require.NoError(b, err)
		return guard
	}
	require.NoError(b, begin().End(b.Context()))
	b.Run("start and end", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, begin().End(b.Context()))
		}
	})
	b.Run("detach", func(b *testing.B) {
		guard := begin()
		for b.Loop() {
			require.NoError(b, guard.Sweep(b.Context()))
		}
		require.NoError(b, guard.End(b.Context()))
	})
}
