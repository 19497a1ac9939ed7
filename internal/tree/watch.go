package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// pollInterval is how often the folders are compared once the kernel cannot watch them all.
	pollInterval = 500 * time.Millisecond
	// maxKqueueFiles keeps clear of the limit on descriptors: macOS needs one for each file of a watched folder.
	maxKqueueFiles = 4000
	maxBatch       = 4096
)

// Watcher keeps a Tree up to date and tells subscribers what changed.
type Watcher struct {
	tree *Tree
	// events is nil if the kernel gave no watcher at all.
	events *fsnotify.Watcher
	// marker is a private file. Once its event arrives, all earlier ones have.
	marker string
	syncs  chan chan struct{}
	done   chan struct{}
	ended  sync.WaitGroup

	// These are guarded by the tree's mutex.
	watched     map[string]bool
	descriptors int
	// partial is set while some folder has no watch.
	partial     bool
	subscribers []*subscriber
}

// Watch starts watching, and returns at once. The folder scratch is one that no sandbox can write.
func (t *Tree) Watch(scratch string) *Watcher {
	w := &Watcher{tree: t, syncs: make(chan chan struct{}), done: make(chan struct{}), watched: map[string]bool{}}
	var err error
	if w.events, err = fsnotify.NewBufferedWatcher(maxBatch); err == nil && runtime.GOOS == "linux" {
		// Only inotify has one queue for all folders.
		if marker, err := os.CreateTemp(scratch, "watch"); err == nil && marker.Close() == nil {
			w.marker = marker.Name()
		}
	}
	t.mutex.Lock()
	t.watcher = w
	t.mutex.Unlock()
	w.ended.Go(w.run)
	return w
}

// Add also watches the entries of a folder that the tree leaves out, such as a
// git folder. Call it again after that folder was replaced.
func (w *Watcher) Add(dir string) {
	w.tree.mutex.Lock()
	delete(w.watched, dir)
	w.enter(dir)
	partial := w.partial
	w.tree.mutex.Unlock()
	if partial {
		go w.Sync(context.Background()) //nolint:errcheck // only wakes the loop, so that it polls
	}
}

// Sync returns once every subscriber has handled all that changed before the call. A subscriber must not call it.
func (w *Watcher) Sync(ctx context.Context) error {
	handled := make(chan struct{})
	select {
	case w.syncs <- handled:
	case <-w.done:
		return fs.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-handled:
		return nil
	case <-w.done:
		return fs.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close stops watching, and waits for the subscribers that are at work.
func (w *Watcher) Close() {
	close(w.done)
	w.ended.Wait()
	if w.events != nil {
		_ = w.events.Close()
	}
	_ = os.Remove(w.marker)
}

// enter watches a folder. The caller holds the tree's mutex.
func (w *Watcher) enter(dir string) {
	if w == nil || w.watched[dir] {
		return
	}
	if runtime.GOOS != "linux" && w.descriptors <= maxKqueueFiles {
		entries, _ := os.ReadDir(dir)
		w.descriptors += len(entries) + 1
	}
	if w.events == nil || w.descriptors > maxKqueueFiles {
		w.partial = true
		return
	}
	switch err := w.events.Add(dir); {
	case err == nil:
		w.watched[dir] = true
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
		w.partial = true
	}
}

func (w *Watcher) run() {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if w.events != nil {
		events, failures = w.events.Events, w.events.Errors
	}
	ordered := w.marker != "" && w.events.Add(w.marker) == nil
	added, _ := w.tree.Refresh()
	w.publish(Change{Paths: added, Placed: added}, nil)

	var waiting []chan struct{}
	var poll <-chan time.Time
	for {
		w.tree.mutex.Lock()
		partial := w.partial
		w.tree.mutex.Unlock()
		if partial && poll == nil {
			poll = time.After(pollInterval)
		}
		// One marker is under way at a time, since a later call must not be released by an earlier marker.
		syncs := w.syncs
		if waiting != nil {
			syncs = nil
		}
		select {
		case <-w.done:
			return
		case <-poll:
			poll = nil
			w.rescan(nil)
		case <-failures: // the queue overflowed, and perhaps took the marker and folders' moves with it
			w.tree.mutex.Lock()
			w.forget(w.tree.root)
			w.tree.mutex.Unlock()
			w.rescan(waiting)
			waiting = nil
		case handled := <-syncs:
			waiting = []chan struct{}{handled}
			if partial || !ordered || os.Chmod(w.marker, 0o600) != nil {
				w.rescan(waiting)
				waiting = nil
			}
		case event := <-events:
			batch := []fsnotify.Event{event}
			for len(events) > 0 && len(batch) < maxBatch {
				batch = append(batch, <-events)
			}
			if change, marked := w.apply(batch); marked {
				w.publish(change, waiting)
				waiting = nil
			} else {
				w.publish(change, nil)
			}
		}
	}
}

func (w *Watcher) rescan(waiting []chan struct{}) {
	added, _ := w.tree.Refresh()
	w.publish(Change{Paths: added, Placed: added, Unknown: true}, waiting)
}

// apply updates the index from events, and reports whether the marker's was among them.
func (w *Watcher) apply(batch []fsnotify.Event) (change Change, marked bool) {
	t := w.tree
	t.mutex.Lock()
	defer t.mutex.Unlock()
	stale := map[string]bool{}
	for _, event := range batch {
		if event.Name == w.marker {
			marked = true
			continue
		}
		change.Paths = append(change.Paths, event.Name)
		if event.Has(fsnotify.Create) {
			change.Placed = append(change.Placed, event.Name)
		}
		_, isFolder := t.folders[event.Name]
		switch {
		case event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename):
			stale[filepath.Dir(event.Name)] = true
			if isFolder {
				w.forget(event.Name)
			}
		case isFolder && event.Has(fsnotify.Chmod):
			stale[event.Name] = true
		}
	}
	if len(stale) == 0 {
		return change, marked
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return Change{Unknown: true}, marked
	}
	defer root.Close()
	walk := walk{Tree: t, dir: root}
	for dir := range stale {
		if _, known := t.folders[dir]; known {
			walk.visit(dir)
		}
	}
	change.Paths, change.Placed = append(change.Paths, walk.added...), append(change.Placed, walk.added...)
	return change, marked
}

// forget drops a folder and those below it. A watch follows a folder that moves, but keeps its old name.
func (w *Watcher) forget(dir string) {
	for name := range strings.SplitSeq(w.tree.folders[dir].dirs, "/") {
		if _, known := w.tree.folders[dir+"/"+name]; known {
			w.forget(dir + "/" + name)
		}
	}
	delete(w.tree.folders, dir)
	if w.watched[dir] {
		_ = w.events.Remove(dir)
		delete(w.watched, dir)
	}
}
