package tree

import (
	"slices"
	"sync"
)

// maxPending bounds what a busy subscriber is kept waiting with.
const maxPending = 1 << 16

// Change is what happened since a subscriber was last called. The tree is up to date by then.
type Change struct {
	// Paths were created, written, removed or renamed, or had their mode changed.
	// All that a new or moved folder holds is listed.
	Paths []string
	// Placed are those of Paths that were created or moved there. Both are sorted.
	Placed []string
	// Unknown means that events were lost, so anything may have changed. It comes
	// twice a second while the kernel cannot watch every folder.
	Unknown bool
}

// Touches reports whether a path that matters may have changed.
func (c Change) Touches(matters func(path string) bool) bool {
	return c.Unknown || slices.ContainsFunc(c.Paths, matters)
}

type subscriber struct {
	wake chan struct{}

	mutex   sync.Mutex
	pending Change
	waiting []*sync.WaitGroup
}

// Subscribe calls handle for each batch of changes, one call at a time, on a goroutine of its own.
// The first call has Unknown set, since the subscriber missed what came before.
func (w *Watcher) Subscribe(handle func(Change)) {
	s := &subscriber{wake: make(chan struct{}, 1)}
	w.tree.mutex.Lock()
	w.subscribers = append(w.subscribers, s)
	w.tree.mutex.Unlock()
	s.queue(Change{Unknown: true}, nil)
	w.ended.Go(func() {
		for {
			select {
			case <-w.done:
				return
			case <-s.wake:
				s.deliver(handle)
			}
		}
	})
}

func (w *Watcher) publish(change Change, waiting []chan struct{}) {
	w.tree.mutex.Lock()
	subscribers := w.subscribers
	w.tree.mutex.Unlock()
	var handled *sync.WaitGroup
	if waiting != nil {
		handled = new(sync.WaitGroup)
		handled.Add(len(subscribers))
		go func() {
			handled.Wait()
			for _, waiter := range waiting {
				close(waiter)
			}
		}()
	}
	for _, s := range subscribers {
		s.queue(change, handled)
	}
}

func (s *subscriber) queue(change Change, handled *sync.WaitGroup) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pending.Unknown = s.pending.Unknown || change.Unknown
	s.pending.Placed = append(s.pending.Placed, change.Placed...)
	if s.pending.Paths = append(s.pending.Paths, change.Paths...); len(s.pending.Paths) > maxPending {
		s.pending = Change{Unknown: true}
	}
	if handled != nil {
		s.waiting = append(s.waiting, handled)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *subscriber) deliver(handle func(Change)) {
	s.mutex.Lock()
	change, waiting := s.pending, s.waiting
	s.pending, s.waiting = Change{}, nil
	s.mutex.Unlock()
	if change.Unknown || len(change.Paths) > 0 {
		slices.Sort(change.Paths)
		slices.Sort(change.Placed)
		change.Paths, change.Placed = slices.Compact(change.Paths), slices.Compact(change.Placed)
		handle(change)
	}
	for _, handled := range waiting {
		handled.Done()
	}
}
