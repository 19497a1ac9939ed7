package checkpoint

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/history/blobs"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const (
	// MaxFileSize is the largest file of the project that a checkpoint holds.
	MaxFileSize = 100 << 20
	// Past these totals, a checkpoint leaves out the largest files, but never a small one.
	maxFilesSize   = 4 << 30
	maxHistorySize = 2 << 30
	smallFile      = 1 << 20

	maxSkippedNames = 100
)

// Snapshot is a state of the project.
type Snapshot struct {
	// Files is the listing of the project's folder.
	Files blobs.ID `json:"files"`
	// Outside is the git folder of a project whose repository lies outside it, and Git is its listing.
	Outside string   `json:"outside,omitempty"`
	Git     blobs.ID `json:"git,omitzero"`
	// Worktree is the project's name in that repository, if it is a linked worktree.
	Worktree string `json:"worktree,omitempty"`
}

// Skipped is a file that a checkpoint should hold, but does not.
type Skipped struct {
	Path string `json:"path"`
	// Size is zero for what could not be read.
	Size int64 `json:"size,omitempty"`
}

// Scope says what to leave out. Its paths are relative to the project.
type Scope struct {
	Masked []string
	// Hidden returns the secret files. It is called after the walk, so it may wait for a search that runs beside it.
	Hidden func() []string
	// ForSandbox marks the scope of a sandbox, which is approved. Any other gives way to the last sandbox's masks.
	ForSandbox bool
	// Thorough also checks git's objects and the store itself, as an undo must.
	Thorough bool
	Progress *Progress
}

// Survey is the project as it is now. It is stored, but is no checkpoint until it is recorded.
type Survey struct {
	Snapshot
	Skipped      []Skipped
	SkippedCount int

	gitStamps []pathStamp
	// earliest is the change time of the first file that was written since the previous survey.
	earliest time.Time
}

// Survey stores the project's present state.
func (s *Store) Survey(ctx context.Context, scope Scope) (survey Survey, err error) {
	if scope.Progress == nil {
		scope.Progress = &Progress{}
	}
	err = s.Locked(ctx, func() (err error) {
		const attempts = 3
		for attempt, again := 0, true; again && err == nil && attempt < attempts; attempt++ {
			survey, again, err = s.survey(ctx, scope)
		}
		return err
	})
	if err != nil {
		return survey, fmt.Errorf("cannot take a checkpoint of %s: %w", s.root, err)
	}
	return survey, nil
}

func (s *Store) survey(ctx context.Context, scope Scope) (survey Survey, again bool, err error) {
	root, err := nofollow.Open(s.root)
	if err != nil {
		return survey, false, err
	}
	defer root.Close()
	indexFile := s.path("data", "index")
	x := readIndex(indexFile)
	r := &reader{scan: s.newScan(ctx, root, x, scope), store: s.blobs, progress: scope.Progress}
	if err := r.scan.run(&top{s.root, root}, &x.files, inFiles); err != nil {
		return survey, false, err
	}
	if outside, missing := nofollow.Open(x.Outside); missing == nil {
		defer outside.Close()
		if err := r.scan.run(&top{x.Outside, outside}, &x.outside, inGitDir); err != nil {
			return survey, false, err
		}
	} else {
		x.Outside, x.outside = "", node{}
	}
	if scope.Hidden != nil {
		again = r.hide(&x.files, scope.Hidden())
	}
	survey.earliest = r.earliest()
	if err = ctx.Err(); err == nil {
		err = r.run(s.limits)
	}
	if err != nil {
		return survey, false, err
	}
	if _, err = r.seal(&x.files, "", survey.skip); err == nil && x.Outside != "" {
		_, err = r.seal(&x.outside, x.Outside, survey.skip)
	}
	if err == nil {
		err = s.blobs.Commit()
	}
	if err == nil && r.touched.Load() {
		err = x.write(indexFile)
	}
	survey.Snapshot = Snapshot{Files: x.files.ID, Outside: x.Outside, Git: x.outside.ID, Worktree: x.Worktree}
	survey.gitStamps = r.gitStamps
	return survey, again || r.gitMoved.Load(), err
}

// newScan also brings the index's header up to date.
func (s *Store) newScan(ctx context.Context, root nofollow.Dir, x *index, scope Scope) *scan {
	sc := &scan{ctx: ctx, began: time.Now(), wasHidden: map[string]*node{}, sameRules: len(x.Rules) > 0 && x.Rules.Unchanged()}
	if !sc.sameRules {
		sc.touched.Store(len(x.Rules) > 0)
		x.Rules = statcache.Sources{}
	}
	sc.ignorer = &ignorer{ctx: ctx, root: s.root, dir: root, sources: x.Rules, folders: map[string]*ignoreScope{}}
	if scope.Thorough {
		sc.has = func(entry Entry) bool { return s.blobs.Has(entry.ID) }
	}
	if (scope.ForSandbox || x.files.Kind == Absent) && !slices.Equal(x.Masked, scope.Masked) {
		x.Masked = scope.Masked
		sc.touched.Store(true)
	}
	sc.masked = setOf(x.Masked)
	// A repository that a sandbox has emptied cannot be found any more, so its place is remembered.
	if outside := hostgit.Outside(ctx, s.state, s.root); outside != "" && outside != x.Outside {
		x.Outside, x.Worktree, x.outside = outside, "", node{}
		if repo, _ := hostgit.Find(s.root); repo.GitDir != repo.Common {
			x.Worktree = filepath.Base(repo.GitDir)
		}
	} else if info, err := os.Lstat(filepath.Join(s.root, GitName)); err == nil && info.IsDir() {
		x.Outside, x.Worktree = "", ""
	}
	return sc
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (r *reader) earliest() time.Time {
	earliest := time.Now().UnixNano()
	for _, b := range r.batches {
		for _, n := range b.files {
			if b.zone == inFiles && n.Kind.Held() {
				earliest = min(earliest, n.stamp.changed)
			}
		}
	}
	return time.Unix(0, earliest)
}

func (v *Survey) skip(dir string, n *node) {
	if v.SkippedCount++; len(v.Skipped) < maxSkippedNames {
		v.Skipped = append(v.Skipped, Skipped{strings.ToValidUTF8(path.Join(dir, n.Name), "\ufffd"), n.Size})
	}
}

// gitUnchanged reports whether the git folders are as the survey saw them.
func (v *Survey) gitUnchanged() bool {
	var stat unix.Stat_t
	return !slices.ContainsFunc(v.gitStamps, func(seen pathStamp) bool {
		return unix.Lstat(seen.path, &stat) != nil || stampOf(&stat) != seen.stamp
	})
}
