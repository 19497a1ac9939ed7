package sweep

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/tree"
)

// A file is in force from its writing to its removal. Written again and again, it would be in force nearly always.
const (
	maxStrikes   = 20
	strikePeriod = 10 * time.Second
)

// Watcher sets aside what appears in a git folder while a sandbox runs.
type Watcher struct {
	guard *Guard
	add   func(dir string)

	// watched holds the folders in git folders, with their inodes.
	watched map[string]uint64
	// known holds the files of the last scan, and the includes that do not exist yet.
	known   map[string]bool
	strikes map[string]int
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
		w.known = map[string]bool{}
		for path := range found.files {
			w.known[path] = true
		}
		for _, l := range g.book.Scope.Links {
			w.known[l.Path] = l.Kind == include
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
	if _, isGitFile := gitFiles[name]; isGitFile || w.known[path] || slices.Contains([]string{".git", "head", "objects", "refs"}, name) {
		return true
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
			if project.Contains(path, dir) {
				w.watched[dir] = 0
			}
		}
		for i, m := range book.Scope.Mounted {
			if m.Inode != 0 && project.Contains(path, m.Path) {
				book.Scope.Mounted[i].Inode, book.changed = 0, true
			}
		}
	}
}

func (w *Watcher) count(swept []string) error {
	if time.Since(w.since) > strikePeriod {
		w.since = time.Now()
		clear(w.strikes)
	}
	for _, path := range swept {
		if w.strikes[path]++; w.strikes[path] >= maxStrikes {
			return fmt.Errorf("it kept writing %s, which the host's git would obey; `agentbox accept` shows what it wrote", path)
		}
	}
	return nil
}
