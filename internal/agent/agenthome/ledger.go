package agenthome

import (
	"encoding/json"
	"os"
	"path"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// ledger records what has been copied, in the project's state, out of a sandbox's reach.
// The project's supervisors share it under a lock. Losing it costs time, not data.
type ledger[T any] struct {
	root  *os.Root
	name  string
	stamp statcache.Stamp
	value map[string]T
	dirty bool
}

func newLedger[T any](root *os.Root, names ...string) *ledger[T] {
	return &ledger[T]{root: root, name: path.Join(names...) + ".json"}
}

// load reads the file only if another supervisor has written it.
func (l *ledger[T]) load() map[string]T {
	if now := stamp(l.root, l.name); now != l.stamp || l.value == nil {
		l.stamp, l.value = now, nil
		if text, err := l.root.ReadFile(l.name); err != nil || json.Unmarshal(text, &l.value) != nil || l.value == nil {
			l.value = map[string]T{}
		}
	}
	return l.value
}

func (l *ledger[T]) set(key string, value T) { l.value[key], l.dirty = value, true }

func (l *ledger[T]) forget(key string) {
	delete(l.value, key)
	l.dirty = true
}

func (l *ledger[T]) save() error {
	if !l.dirty {
		return nil
	}
	text, err := json.Marshal(l.value)
	if err == nil {
		err = writeFile(l.root, l.name, text)
	}
	l.stamp, l.dirty = stamp(l.root, l.name), err != nil
	return err
}
