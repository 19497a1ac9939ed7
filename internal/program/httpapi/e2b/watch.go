package e2b

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

var eventTypes = map[wire.Change]string{
	wire.Created: "EVENT_TYPE_CREATE", wire.Written: "EVENT_TYPE_WRITE", wire.Removed: "EVENT_TYPE_REMOVE",
	wire.Renamed: "EVENT_TYPE_RENAME", wire.ModeChanged: "EVENT_TYPE_CHMOD",
}

// watch returns once the folder is watched. Its result passes on changes until ctx ends.
func watch(ctx context.Context, c call, in fileRequest) (func(sender) error, error) {
	dir := c.file(in.Path)
	dir.Depth = exchange.WatchDepth(in.Recursive)
	next, err := c.box.Watch(ctx, dir)
	return func(send sender) error {
		for {
			event, err := next()
			if err == nil {
				err = send(object{"name": event.Name, "type": eventTypes[event.Change]})
			}
			if err != nil {
				return err
			}
		}
	}, err
}

func watchDir(c call, in fileRequest) (source, error) {
	run, err := watch(c.Context(), c, in)
	return source{ping: object{"keepalive": object{}}, run: func(send sender) error {
		if err := send(object{"start": object{}}); err != nil {
			return err
		}
		return run(func(event object) error { return send(object{"filesystem": event}) })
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
	pending chan object
	// failure is set before pending is closed.
	failure error
	stop    func()
	expiry  *time.Timer
}

type watcherRequest struct{ WatcherID string }

func (all *watchers) create(c call, in fileRequest) (object, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.Context()))
	run, err := watch(ctx, c, in)
	if err != nil {
		cancel()
		return nil, err
	}
	id := rand.Text()
	key := c.box.ID() + id
	w := &watcher{pending: make(chan object, maxPending), stop: func() { cancel(); all.byID.Delete(key) }}
	w.expiry = time.AfterFunc(maxUnasked, w.stop)
	all.byID.Store(key, w)
	go func() {
		defer close(w.pending)
		w.failure = run(func(event object) error {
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
	events := []object{}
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
