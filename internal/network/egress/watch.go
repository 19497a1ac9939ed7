package egress

import (
	"slices"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

const ruleCheckInterval = 250 * time.Millisecond

// ruleWatcher cuts the open connections that a changed rule no longer allows. New connections do not depend on it: each
// reads the rules for itself. It looks only while one is open. Inotify would take one of the 128 instances that a user has.
type ruleWatcher struct {
	mu      sync.Mutex
	running bool
}

func (w *ruleWatcher) start(g *Gateway) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.running {
		w.running = true
		go w.watch(g)
	}
}

func (w *ruleWatcher) watch(g *Gateway) {
	for w.isNeeded(g) {
		time.Sleep(ruleCheckInterval)
		// Listed first: a connection that is newer than the rules must not be judged by them.
		open := slices.DeleteFunc(g.open.list(), func(c *connection) bool { return !c.admitted.Load() })
		if rules, err := g.policy.current(); err == nil {
			cutForbidden(open, rules)
		}
	}
}

func (w *ruleWatcher) isNeeded(g *Gateway) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = len(g.open.list()) > 0
	return w.running
}

func cutForbidden(open []*connection, rules ruleSet) {
	judged := map[netrule.Target]*refusal{}
	for _, c := range open {
		refused, known := judged[c.target]
		if !known {
			_, refused = rules.decide(c.target)
			judged[c.target] = refused
		}
		if refused != nil && c.logEntry(true).Result != netlog.Refused {
			c.conclude(netlog.Allowed, "cut off: "+refused.reason)
			c.cut()
		}
	}
}
