package e2b

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// watch returns once the folder is watched. Its result passes on changes until ctx ends.
func watch(ctx context.Context, c call, in e2bwire.FileRequest) (func(func(e2bwire.FileEvent) error) error, error) {
	dir := c.file(in.Path)
	dir.Depth = exchange.WatchDepth(in.Recursive)
	next, err := c.box.Watch(ctx, dir)
	return func(send func(e2bwire.FileEvent) error) error {
		for {
			event, err := next()
			if err == nil {
				err = send(e2bwire.FileEventOf(event))
			}
			if err != nil {
				return err
			}
		}
	}, err
}

func watchDir(c call, in e2bwire.FileRequest) (source, error) {
	run, err := watch(c.Context(), c, in)
	return source{ping: e2bwire.WatchMessage{Keepalive: &e2bwire.Empty{}}, run: func(send sender) error {
		if err := send(e2bwire.WatchMessage{Start: &e2bwire.Empty{}}); err != nil {
			return err
		}
		return run(func(event e2bwire.FileEvent) error { return send(e2bwire.WatchMessage{Filesystem: &event}) })
	}}, err
}

const (
	// maxPending is how many changes a watcher holds. Further ones wait in the sandbox.
	maxPending = 1024
	// maxUnasked is how long a watcher is kept for a client that no longer asks.
	maxUnasked = time.Hour
)

// watchers are the watches of clients that poll, as Python's synchronous one does.
type watchers struct{ byID sync.Map }

type watcher struct {
	pending chan e2bwire.FileEvent
	// failure is set before pending is closed.
	failure error
	stop    func()
	expiry  *time.Timer
}

type watcherRequest struct{ WatcherID string }

func (all *watchers) create(c call, in e2bwire.FileRequest) (object, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.Context()))
	run, err := watch(ctx, c, in)
	if err != nil {
		cancel()
		return nil, err
	}
	id := rand.Text()
	key := c.box.ID() + id
	w := &watcher{pending: make(chan e2bwire.FileEvent, maxPending), stop: func() { cancel(); all.byID.Delete(key) }}
	w.expiry = time.AfterFunc(maxUnasked, w.stop)
	all.byID.Store(key, w)
	go func() {
		defer close(w.pending)
		w.failure = run(func(event e2bwire.FileEvent) error {
			select {
			case w.pending <- event:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}()
	return object{"watcherId": id}, nil
}

func (all *watchers) find(c call, id string) (*watcher, error) {
	if w, found := all.byID.Load(c.box.ID() + id); found {
		return w.(*watcher), nil
	}
	return nil, &provider.Error{Code: provider.CodeMissing, Message: fmt.Sprintf("there is no watcher %q", id), Suggestion: "watch the folder again"}
}

func (all *watchers) drain(c call, in watcherRequest) (object, error) {
	w, err := all.find(c, in.WatcherID)
	if err != nil {
		return nil, err
	}
	w.expiry.Reset(maxUnasked)
	events := []e2bwire.FileEvent{}
	for range maxPending {
		select {
		case event, open := <-w.pending:
			if open {
				events = append(events, event)
				continue
			} else if len(events) == 0 {
				return nil, w.failure
			}
		default:
		}
		break
	}
	return object{"events": events}, nil
}

func (all *watchers) remove(c call, in watcherRequest) (object, error) {
	w, err := all.find(c, in.WatcherID)
	if err == nil {
		w.expiry.Stop()
		w.stop()
	}
	return object{}, err
}
