package egress

import (
	"errors"
	"os"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/agentbox-cli/agentbox/internal/network/netlog"
)

// ruleWatcher cuts the open connections that a changed rule no longer allows.
// New connections do not depend on it: each reads the rules for itself.
type ruleWatcher struct {
	once    sync.Once
	watcher *fsnotify.Watcher
}

func (w *ruleWatcher) start(g *Gateway) {
	w.once.Do(func() {
		if err := w.watch(g); err != nil {
			g.journal.problem("`agentbox net deny` stops only new connections of this sandbox, because its rules cannot be watched: %v", err)
		}
	})
}

func (w *ruleWatcher) watch(g *Gateway) (err error) {
	if w.watcher, err = fsnotify.NewWatcher(); err != nil {
		return err
	}
	go func() {
		for open := true; open; {
			select {
			case _, open = <-w.watcher.Events:
			case _, open = <-w.watcher.Errors:
			}
			g.cutForbidden()
		}
	}()
	for _, dir := range []string{g.policy.project.Dir(), g.policy.global.Dir()} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700), w.watcher.Add(dir))
	}
	return err
}

func (w *ruleWatcher) close() error {
	w.once.Do(func() {})
	if w.watcher == nil {
		return nil
	}
	return w.watcher.Close()
}

func (g *Gateway) cutForbidden() {
	// Listed first: a connection that is newer than the rules must not be judged by them.
	open := g.open.list()
	rules, err := g.policy.current()
	if err != nil {
		return
	}
	for _, c := range open {
		if _, refused := rules.decide(c.target); refused != nil && c.logEntry(true).Result != netlog.Refused {
			c.conclude(netlog.Allowed, "cut off: "+refused.reason)
			c.cut()
		}
	}
}
