package tree

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

func (w *Watcher) run() {
	var events <-chan fsnotify.Event
	lost := make(chan struct{}, 1)
	if w.events != nil {
		events = w.events.Events
		go noteLosses(w.events.Errors, lost)
	}
	ordered := w.marker != "" && w.events.Add(w.marker) == nil
	added, _ := w.tree.Refresh()
	w.publish(Change{Paths: added, Placed: added}, nil)

	var waiting []chan struct{}
	var poll <-chan time.Time
	for {
		if w.isPartial() && poll == nil {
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
		case <-lost: // the queue overflowed, and perhaps took the marker and folders' moves with it
			w.tree.mutex.Lock()
			w.forget(w.tree.root)
			w.tree.mutex.Unlock()
			w.rescan(waiting)
			waiting = nil
		case handled := <-syncs:
			waiting = []chan struct{}{handled}
			if w.isPartial() || !ordered || os.Chmod(w.marker, 0o600) != nil {
				w.rescan(waiting)
				waiting = nil
			}
		case event := <-events:
			batch := []fsnotify.Event{event}
			for len(events) > 0 && len(batch) < maxBatch {
				batch = append(batch, <-events)
			}
			if change, marked := w.apply(batch); marked && len(lost) == 0 {
				w.publish(change, waiting)
				waiting = nil
			} else {
				w.publish(change, nil)
			}
		}
	}
}

// noteLosses needs a goroutine of its own: fsnotify reports an error while it holds the lock that Add and Remove wait for.
func noteLosses(failures <-chan error, lost chan<- struct{}) {
	for err := range failures {
		if errors.Is(err, syscall.EINVAL) {
			continue // a folder was moved and deleted before its watch could be removed
		}
		select {
		case lost <- struct{}{}:
		default:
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
	w.tree.drop(dir)
}
