// Package agenthome makes an agent in a sandbox feel like the user's own, with no folder of the host's agent mounted.
//
//	settings   host → project's home, without credentials
//	history    host ⇄ project's home, this project's transcripts only
//	logins     project's home ⇄ ~/.agentbox/logins ⇄ every other project's home
//
// The project's home is written by sandboxes, so all that is read from it is untrusted.
package agenthome

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const maxNotices = 20

// Config describes one sandbox.
type Config struct {
	State   state.Dir
	Project project.Project
	Catalog agent.Catalog
	// Home is the user's home folder, which has the same path inside.
	Home string
	// Getenv reads the host's environment.
	Getenv func(string) string
	// Image changes when the sandbox's programs may have.
	Image string
	// Missing returns those of the programs and paths that the sandbox lacks.
	Missing func(programs []string) ([]string, error)
}

// thoroughness says how hard to look for changes.
type thoroughness int

const (
	// glancing checks the top of large folders only. It is for a joining session, which may be a mere `ls`.
	glancing thoroughness = iota
	// checking looks at all of the host's side, before an agent starts.
	checking
	// restoring also undoes the sandbox's changes to what was imported, when a sandbox starts.
	restoring
)

// Keeper looks after the agents' files in a project's home while one sandbox runs.
// It never stops a session: what it cannot do becomes a notice.
type Keeper struct {
	Config
	sandbox, records, shared *os.Root
	// homes is the real path of the folder that holds every project's home.
	homes   string
	watcher *fsnotify.Watcher

	mu      sync.Mutex
	booted  bool
	agents  []*home
	told    map[string]bool
	notices []string
}

// home is one agent's part of the project's home.
type home struct {
	*Keeper
	agent    agent.Definition
	copies   *ledger[copied]
	settings *ledger[imported]
	pairs    *ledger[pair]
	index    *ledger[scanned]
	logins   *ledger[agreed]
	// unrestored names the large imports whose restoring was put off.
	unrestored map[string]bool
}

// Open prepares a Keeper. It copies nothing yet.
func Open(config Config) (*Keeper, error) {
	k := &Keeper{Config: config, told: map[string]bool{}}
	dir := config.State.Project(config.Project.ID)
	for root, path := range map[**os.Root]string{&k.sandbox: dir.Home(), &k.records: dir.Path("agents"), &k.shared: config.State.Logins()} {
		err := os.MkdirAll(path, 0o700)
		if err == nil {
			*root, err = os.OpenRoot(path)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot prepare the agents' files: %w", err)
		}
	}
	k.homes = hostpath.RealPath(config.State.Projects())
	var err error
	if k.watcher, err = fsnotify.NewWatcher(); err != nil {
		k.note("cannot watch the agents' logins (%v), so they are shared only when a session or an agent starts or a session ends", err)
	} else {
		go k.followLogins(k.watcher)
	}
	return k, nil
}

// Start brings in the named agents' files, history and login, and sends out what a crash left behind.
func (k *Keeper) Start(installed []string) { k.bringIn(installed, restoring) }

// Booted completes Start with the settings files, for which Missing has to work.
func (k *Keeper) Booted() {
	k.mu.Lock()
	k.booted = true
	k.mu.Unlock()
	k.each(func(h *home) { h.importSettings(restoring) })
}

// Attach catches up with the host before a session joins.
func (k *Keeper) Attach(installed []string) { k.bringIn(installed, glancing) }

// Launch catches up with the host before an agent starts, with env as its untrusted environment.
func (k *Keeper) Launch(name string, env []string) {
	k.bringIn([]string{name}, checking)
	k.each(func(h *home) {
		for _, login := range h.agent.Login {
			if h.agent.Name == name && login.FromKey != "" {
				h.failed("log in with your key", h.logInWithKey(login, env))
			}
		}
	})
}

// Detach sends out new history and logins.
func (k *Keeper) Detach() {
	k.each(func(h *home) {
		h.shareLogins(glancing)
		if h.agent.History != nil {
			h.sendHistory()
		}
	})
}

// Close is a last Detach, for when no process is left in the sandbox.
func (k *Keeper) Close() error {
	k.Detach()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.agents = nil
	if k.watcher != nil {
		go k.watcher.Close() // the kernel takes milliseconds over this
	}
	return errors.Join(k.sandbox.Close(), k.records.Close(), k.shared.Close())
}

// Notices returns what the user has not been told yet.
func (k *Keeper) Notices() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	notices := k.notices
	k.notices = nil
	return notices
}

func (k *Keeper) bringIn(names []string, level thoroughness) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, definition := range k.Catalog.Only(names) {
		h, level := k.homeOf(definition, level)
		h.exclusively(func() {
			h.watchLogins()
			h.shareLogins(level)
			h.importFiles(level)
			if h.agent.History != nil {
				if level != glancing {
					h.sendHistory()
				}
				h.fetchHistory(level)
			}
			if k.booted { // last, because hooks may name imported files
				h.importSettings(level)
			}
		})
	}
}

// homeOf also gives the thoroughness, which is greatest for an agent that is new to this sandbox.
func (k *Keeper) homeOf(definition agent.Definition, level thoroughness) (*home, thoroughness) {
	if i := slices.IndexFunc(k.agents, func(h *home) bool { return h.agent.Name == definition.Name }); i >= 0 {
		return k.agents[i], level
	}
	name := definition.Name
	h := &home{
		Keeper: k, agent: definition, unrestored: map[string]bool{},
		copies:   newLedger[copied](k.records, name, "copies"),
		settings: newLedger[imported](k.records, name, "settings"),
		pairs:    newLedger[pair](k.records, name, "transcripts"),
		index:    newLedger[scanned](k.records, name, "host-history"),
		logins:   newLedger[agreed](k.records, name, "logins"),
	}
	k.agents = append(k.agents, h)
	return h, restoring
}

func (k *Keeper) each(work func(*home)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, h := range k.agents {
		h.exclusively(func() { work(h) })
	}
}

// exclusively keeps the project's other supervisors out.
func (h *home) exclusively(work func()) {
	h.failed("update its files", statefile.Locked(filepath.Join(h.records.Name(), "lock"), func() error {
		work()
		return nil
	}))
}

// note tells the user once per sandbox.
func (k *Keeper) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !k.told[text] && len(k.told) < maxNotices {
		k.told[text] = true
		k.notices = append(k.notices, text)
	}
}

func (h *home) failed(what string, err error) {
	if err != nil {
		h.note("%s: cannot %s", h.agent.Name, ui.OneLine(what+": "+err.Error()))
	}
}
