package agenthome

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

// pause comes before each round of sharing, so that a write can finish and a flood of them costs little.
const pause = 10 * time.Millisecond

// watchLogins has changes to an agent's login files shared at once. Refresh tokens
// rotate, and the old one is no good to a sandbox that has not heard of the new.
func (h *home) watchLogins() {
	if h.watcher == nil {
		return
	}
	watched := h.watcher.WatchList()
	for _, login := range h.agent.Login {
		// Folders are watched, since agents replace files by rename. One that was deleted is made and watched again.
		for root, name := range map[*os.Root]string{h.sandbox: login.File, h.shared: h.sharedName(login)} {
			dir := filepath.Join(root.Name(), path.Dir(name))
			if slices.Contains(watched, dir) {
				continue
			}
			err := root.MkdirAll(path.Dir(name), 0o700)
			if err == nil {
				err = h.watcher.Add(dir)
			}
			h.failed("follow changes to the login", err)
		}
	}
}

func (k *Keeper) followLogins(watcher *fsnotify.Watcher) {
	changed := make(chan struct{}, 1)
	defer close(changed)
	go func() {
		for range changed {
			time.Sleep(pause)
			k.each(func(h *home) { h.shareLogins(glancing) })
		}
	}()
	names := map[string]bool{}
	for _, definition := range k.Catalog {
		for _, login := range definition.Login {
			names[path.Base(login.File)] = true
		}
	}
	for {
		select {
		case event, open := <-watcher.Events:
			if !open {
				return
			} else if !names[filepath.Base(event.Name)] {
				continue
			}
		case _, open := <-watcher.Errors: // events were lost
			if !open {
				return
			}
		}
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}
