package sweep

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// A file is in force from its writing to its removal. Written again and again, it would be in force nearly always.
const (
	maxStrikes   = 20
	maxRounds    = 100
	strikePeriod = 10 * time.Second
)

// Watcher sets aside what appears in a git folder while a sandbox runs.
type Watcher struct {
	guard *Guard
	add   func(dir string)

	// watched holds the folders in git folders, with their inodes.
	watched map[string]uint64
	// known holds, sorted, what the last scan found or looked for.
	known []string
	// strikes counts by path, and rounds over all paths.
	strikes map[string]int
	rounds  int
	since   time.Time
}

// Watcher returns a watcher that calls add for each folder that the tree's own watch leaves out.
func (g *Guard) Watcher(add func(dir string)) *Watcher {
	return &Watcher{guard: g, add: add, watched: map[string]uint64{}, strikes: map[string]int{}}
}

// Handle deals with one batch of changes. After an error the sandbox must stop.
func (w *Watcher) Handle(ctx context.Context, change tree.Change) error {
	if !change.Touches(w.matters) {
		return nil
	}
	g := w.guard
	return g.locked(func() error {
		if g.running == nil {
			return nil
		}
		w.forgetReplaced(change.Placed)
		found := g.scanWatching(urgentOnly, w.watch)
		w.known = slices.Collect(maps.Keys(found.files))
		for _, l := range g.book.Scope.Git.Links {
			w.known = append(w.known, l.Path)
		}
		w.known = append(w.known, found.hookFolders...)
		slices.Sort(w.known)
		if found.hooksChanged() {
			if err := g.divertHooks(); err != nil {
				return err
			}
		}
		swept, err := g.sweep(ctx, found)
		if err != nil {
			return err
		}
		return w.count(swept)
	})
}

// matters rules out most of what git and builds write.
func (w *Watcher) matters(path string) bool {
	name, dir := fold(filepath.Base(path)), filepath.Dir(path)
	if _, isGitFile := gitFiles[name]; isGitFile || slices.Contains([]string{".git", "head", "objects", "refs"}, name) {
		return true
	}
	for above := path; len(above) > 1; above = filepath.Dir(above) {
		if _, known := slices.BinarySearch(w.known, above); known {
			return true
		}
	}
	if _, inGitDir := w.watched[dir]; !inGitDir {
		return false
	}
	info, err := os.Lstat(path)
	return err == nil && (info.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0 || strings.EqualFold(filepath.Base(dir), "hooks"))
}

func (w *Watcher) watch(dir string) {
	if inode := inodeOf(dir); w.watched[dir] != inode {
		w.watched[dir] = inode
		w.add(dir)
	}
}

// forgetReplaced notes the folders that were made anew, perhaps with their old inode numbers.
func (w *Watcher) forgetReplaced(placed []string) {
	book := &w.guard.book
	for _, path := range placed {
		if _, wasWatched := w.watched[path]; !wasWatched {
			continue
		}
		for dir := range w.watched {
			if hostpath.Contains(path, dir) {
				w.watched[dir] = 0
			}
		}
		for i, m := range book.Scope.Mounted {
			if m.Inode != 0 && hostpath.Contains(path, m.Path) {
				book.Scope.Mounted[i].Inode, book.changed = 0, true
			}
		}
	}
}

func (w *Watcher) count(swept []string) error {
	if time.Since(w.since) > strikePeriod {
		w.since, w.rounds = time.Now(), 0
		clear(w.strikes)
	}
	w.rounds += min(len(swept), 1)
	for _, path := range swept {
		if w.strikes[path]++; w.strikes[path] >= maxStrikes || w.rounds >= maxRounds {
			return fmt.Errorf("it kept writing %s, which the host's git would obey; `agentbox accept` shows what it wrote", path)
		}
	}
	return nil
}
