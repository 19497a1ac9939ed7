package checkpoint

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

type fixture struct {
	gittest.Folder
	t     *testing.T
	state state.Dir
	store *Store
}

func newFixture(t *testing.T, folder func(testing.TB) gittest.Folder) fixture {
	f := fixture{t: t, state: state.Dir(gittest.Home(t).Path(".agentbox")), Folder: folder(t)}
	f.store = f.open()
	return f
}

func (f fixture) open() *Store {
	p, err := project.At(f.Dir, f.state)
	require.NoError(f.t, err)
	store := Open(f.state, p)
	f.t.Cleanup(store.Close)
	return store
}

func (f fixture) survey(scope Scope) Survey {
	survey, err := f.store.Survey(f.t.Context(), scope)
	require.NoError(f.t, err)
	return survey
}

// held lists the files outside git folders whose content a new survey has.
func (f fixture) held(scope Scope) (names []string) {
	require.NoError(f.t, f.store.Walk(Change{New: folderOf(f.survey(scope).Files)}, func(c Change) bool {
		if c.New.Kind == File || c.New.Kind == Link {
			names = append(names, c.Path)
		}
		return !strings.HasSuffix(c.Path, GitName)
	}))
	return names
}

func (f fixture) recorder(interval time.Duration) *Recorder {
	r := &Recorder{Store: f.open(), Scope: Scope{ForSandbox: true}, Interval: interval, Notify: f.t.Errorf}
	require.NoError(f.t, r.Begin(f.t.Context(), nil))
	return r
}

func (f fixture) reasons() (reasons []Reason) {
	log, err := f.store.Log(f.t.Context())
	require.NoError(f.t, err)
	for _, c := range log {
		reasons = append(reasons, c.Reason)
	}
	return reasons
}

// settle lets the stamps of files that were just written count.
func settle() { time.Sleep(60 * time.Millisecond) }

func TestSurveyHoldsWhatGitDoesNotIgnore(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Commit("build/tracked.o", "")
	f.Git("init", "-q", "nested")
	f.Git("config", "--global", "core.excludesFile", "~/ignore")
	require.NoError(t, os.WriteFile(os.Getenv("HOME")+"/ignore", []byte("*.swp"), 0o600))
	f.Write(".git/info/exclude", "local")
	f.Write(".gitignore", "*.o\nbuild/\n")
	f.Write("sub/.gitignore", "!keep.o\n")
	for _, name := range []string{"a.o", "a.swp", "local", "build/new.txt", "sub/keep.o", "sub/b.o", "nested/c.o", "masked/file", ".env"} {
		f.Write(name, "")
	}
	require.NoError(t, syscall.Mkfifo(f.Path("pipe"), 0o600))
	scope := Scope{Masked: []string{"masked"}, Hidden: func() []string { return []string{".env", ".git/config"} }}
	assert.Equal(t, []string{".gitignore", "README", "build/tracked.o", "nested/c.o", "sub/.gitignore", "sub/keep.o"}, f.held(scope))

	config, err := f.store.Text(folderOf(f.survey(scope).Files), ".git/config")
	require.NoError(t, err)
	assert.Contains(t, config, "[core]")

	f.Git("add", "-f", "a.o")
	assert.Contains(t, f.held(scope), "a.o")
	f.Write("sub/.gitignore", "!*.o\n")
	assert.Contains(t, f.held(scope), "sub/b.o")
	scope.Hidden = func() []string { return nil }
	assert.Contains(t, f.held(scope), ".env")
}

func TestAHeldFileStaysWhateverTheRulesBecome(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Write("src/notes.txt", "")
	before := f.held(Scope{})
	f.Write(".git/info/exclude", "*")
	f.Git("rm", "-q", "--cached", "README")
	assert.Equal(t, before, f.held(Scope{Masked: []string{"src"}}))
}

func TestRulesOfACheckoutAroundTheProjectCountOnlyIfItTracksIt(t *testing.T) {
	outer := gittest.Folder{}
	f := newFixture(t, func(t testing.TB) gittest.Folder {
		outer = gittest.Repo(t)
		outer.Write(".gitignore", "*")
		outer.Write("app/file", "")
		inner := outer
		inner.Dir = outer.Path("app")
		return inner
	})
	assert.Equal(t, []string{"file"}, f.held(Scope{}))
	outer.Git("add", "-f", "app/file")
	f.Write("ignored", "")
	assert.Equal(t, []string{"file"}, f.held(Scope{}))
}

func TestAWriteWithinTheSameTickIsSeen(t *testing.T) {
	f := newFixture(t, gittest.Temp)
	for i := range 200 {
		content := fmt.Sprintf("%03d", i)
		f.Write("file", content)
		text, err := f.store.Text(folderOf(f.survey(Scope{}).Files), "file")
		require.NoError(t, err)
		require.Equal(t, content, text)
	}
}

func TestAnUnchangedProjectReadsNoFileAndRunsNoGit(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	f.Write(".gitignore", "*.o")
	f.Write("a.o", "")
	settle()
	first := f.survey(Scope{})
	bin := gittest.Temp(t)
	bin.Write("git", "#!/bin/sh\n: >"+bin.Path("ran"))
	t.Setenv("PATH", bin.Dir)
	progress := &Progress{}
	assert.Equal(t, first.Snapshot, f.survey(Scope{Progress: progress}).Snapshot)
	assert.Zero(t, progress.total.Load())
	assert.NoFileExists(t, bin.Path("ran"))
}

func TestPastTheTotalTheLargestFilesAreNamed(t *testing.T) {
	f := newFixture(t, gittest.Temp)
	f.store.limits[0] = 5 << 20
	for name, size := range map[string]int{"large": 4 << 20, "medium": 2 << 20, "small": 10} {
		f.Write(name, strings.Repeat("x", size))
	}
	for range 2 {
		assert.Equal(t, []string{"medium", "small"}, f.held(Scope{}))
		settle()
	}
	c, err := f.store.Record(t.Context(), f.survey(Scope{}), Manual, "")
	require.NoError(t, err)
	assert.Contains(t, c.Warning(), "large (4 MiB)")
}

func TestGitsHousekeepingIsNoChangeButLostObjectsAre(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	before := f.survey(Scope{})
	summary := func() string {
		diff, err := f.store.Compare(before.Snapshot, f.survey(Scope{}).Snapshot)
		require.NoError(t, err)
		return diff.Summary()
	}
	f.Git("gc", "-q")
	assert.Empty(t, summary())
	require.NoError(t, os.RemoveAll(f.Path(".git/objects/pack")))
	assert.Equal(t, ".git lost files", summary())
}

func TestRecorderTakesCheckpointsOnlyWhileFilesChange(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	r := f.recorder(time.Millisecond)
	r.Touch()
	settle()
	assert.Equal(t, []Reason{SandboxStart}, f.reasons())
	f.Write("new", "")
	r.Touch()
	require.Eventually(t, func() bool { return len(f.reasons()) == 2 }, time.Minute, 5*time.Millisecond)
	f.Git("commit", "-q", "--allow-empty", "-m", "No watcher sees this")
	diff, err := r.End(t.Context(), true)
	require.NoError(t, err)
	assert.Contains(t, diff.Summary(), "1 file added, branch main moved")
	assert.Equal(t, []Reason{SandboxStart, Periodic, SandboxEnd}, f.reasons())
}

func TestFinishFindsAWriteThatMadeNoEventButNotALaterOne(t *testing.T) {
	for _, during := range []bool{true, false} {
		f := newFixture(t, gittest.Temp)
		f.Write("file", "before")
		settle()
		r := f.recorder(time.Hour)
		if during {
			f.Write("file", "during")
			settle()
		}
		_, err := r.End(t.Context(), true)
		require.NoError(t, err)
		if !during {
			f.Write("file", "after")
		}
		require.NoError(t, r.Finish(t.Context()))
		spans, err := f.store.Spans(t.Context())
		require.NoError(t, err)
		assert.Equal(t, during, spans[0].End.Snapshot != spans[0].Start.Snapshot)
	}
}

func TestExpiryFreesRoomButKeepsTheLastSandboxThatChangedAnything(t *testing.T) {
	f := newFixture(t, gittest.Temp)
	sandbox := func(content string) {
		r := f.recorder(time.Hour)
		if content != "" {
			f.Write("file", content)
			r.Touch()
		}
		require.NoError(t, r.Finish(t.Context()))
	}
	for _, content := range []string{"first", "second", "third", "", "", "", ""} {
		sandbox(content)
	}
	log, err := f.store.Log(t.Context())
	require.NoError(t, err)
	require.Len(t, log, 8, "idle sandboxes do not pile up")

	require.NoError(t, f.store.Expire(t.Context(), time.Now().Add(maxAge+time.Hour)))
	assert.Len(t, f.reasons(), 4)
	_, err = f.store.Text(folderOf(log[2].Files), "file")
	assert.Error(t, err)
	text, err := f.store.Text(folderOf(log[4].Files), "file")
	require.NoError(t, err)
	assert.Equal(t, "second", text)
}

func TestAStoreSurvivesACutLineAndADamagedIndexAndRefusesANewerFormat(t *testing.T) {
	f := newFixture(t, gittest.Repo)
	first := f.survey(Scope{})
	require.NoError(t, os.WriteFile(f.store.path(logFile), []byte(`{"id":1,"ti`), 0o600))
	require.NoError(t, os.Truncate(f.store.path("data", "index"), 100))
	c, err := f.store.Record(t.Context(), f.survey(Scope{}), Manual, "")
	require.NoError(t, err)
	assert.Equal(t, first.Snapshot, c.Snapshot)
	assert.Equal(t, []Reason{Manual}, f.reasons())

	require.NoError(t, os.WriteFile(f.store.path("version"), []byte("2\n"), 0o600))
	_, err = f.store.Log(t.Context())
	assert.ErrorContains(t, err, "update agentbox")
}
