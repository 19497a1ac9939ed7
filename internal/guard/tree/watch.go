package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"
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
	wasPartial := w.partial
	delete(w.watched, dir)
	w.enter(dir)
	w.tree.mutex.Unlock()
	if !wasPartial && w.isPartial() {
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

// enter watches a folder, and reports whether the watch is new. The caller holds the tree's mutex.
func (w *Watcher) enter(dir string) bool {
	if w == nil || w.watched[dir] {
		return false
	}
	if runtime.GOOS != "linux" && w.descriptors <= maxKqueueFiles {
		entries, _ := os.ReadDir(dir)
		w.descriptors += len(entries) + 1
	}
	if w.events == nil || w.descriptors > maxKqueueFiles {
		w.partial = true
		return false
	}
	switch err := w.events.Add(dir); {
	case err == nil:
		w.watched[dir] = true
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENAMETOOLONG):
		w.partial = true
	}
	return w.watched[dir]
}

// leave undoes enter. The caller holds the tree's mutex.
func (w *Watcher) leave(dir string) {
	if w != nil && w.watched[dir] {
		_ = w.events.Remove(dir)
		delete(w.watched, dir)
	}
}

func (w *Watcher) isPartial() bool {
	w.tree.mutex.Lock()
	defer w.tree.mutex.Unlock()
	return w.partial
}
