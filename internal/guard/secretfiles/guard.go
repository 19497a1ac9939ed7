package secretfiles

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// Guard keeps the secret files hidden from one sandbox.
type Guard struct {
	Finder
	// PartialCovers accepts a file that is hidden in only some spellings.
	PartialCovers bool
	// Notify tells the user something. Each message comes once.
	Notify func(format string, args ...any)
	// Author is set once the sandbox runs.
	Author Author

	// told holds the messages given, and the files that need none.
	told sync.Map

	mutex  sync.Mutex
	hidden []secret
}

// Start returns the covers that the sandbox is created with.
func (g *Guard) Start(ctx context.Context) ([]remount.Mount, error) {
	if locked := g.Tree.Locked(); len(locked) > 0 {
		return nil, fmt.Errorf("cannot look for secret files in %s, which the sandbox could open; run `chmod u+rx` on it, or list it in masked-dirs", locked[0])
	}
	if err := g.makePlaceholders(ctx); err != nil {
		return nil, err
	}
	covers, exposed, err := g.covers(ctx)
	if len(exposed) > 0 {
		return nil, exposedError(exposed)
	}
	return covers, err
}

// Update returns the covers that the running sandbox needs after a change.
func (g *Guard) Update(ctx context.Context) ([]remount.Mount, error) {
	before := memory{Hidden: g.current()}
	for _, s := range before.Hidden {
		g.told.Store(s.Origin, nil)
	}
	covers, exposed, err := g.covers(ctx)
	// A file that appears during a session has been readable already, so stopping the sandbox would not save it.
	if len(exposed) > 0 {
		g.tell("%v", exposedError(exposed))
	}
	for _, s := range g.current() {
		// An editor's copies come and go, and so does a file while it is saved.
		if _, known := g.told.Load(s.Origin); !known && !before.held(s) && len(originals(filepath.Base(s.Path))) == 0 {
			g.tell("%s is new and looks like a secret, so it is now hidden; to share it with the next sandbox, add !/%[1]s to %s", s.Origin, fileName)
		}
	}
	return covers, err
}

// Matters reports whether a change can alter what Update returns.
func (g *Guard) Matters(change tree.Change) bool {
	return change.Touches(func(path string) bool {
		name := g.relative(path)
		return strings.HasSuffix(path, standInFor+standInSuffix) || g.Patterns.mayName(name) && g.Patterns.Hides(name)
	}) || slices.ContainsFunc(g.current(), func(s secret) bool {
		_, placed := slices.BinarySearch(change.Placed, s.Path)
		return placed || statcache.Of(s.Path) != s.Stamp
	})
}

// IgnoreRules keeps git, inside, from listing the covers as new files.
func (g *Guard) IgnoreRules() []byte { return ignoreRules(g.Paths()) }

// Staged returns a warning for each hidden file whose name git now tracks, since a checkout would overwrite it.
func (g *Guard) Staged(ctx context.Context) []string {
	var warnings []string
	for path := range g.tracked(ctx, g.Paths(), func(string) bool { return false }) {
		warnings = append(warnings, fmt.Sprintf("git tracks the hidden file %s with other content, and a checkout would overwrite yours; "+
			"unless you meant that, copy it away and run `git rm --cached -f` on it", g.relative(path)))
	}
	slices.Sort(warnings)
	return warnings
}

func (g *Guard) covers(ctx context.Context) (covers []remount.Mount, exposed []string, err error) {
	found, err := g.scan(ctx, g.Author)
	if err != nil {
		return nil, nil, err
	}
	g.mutex.Lock()
	g.hidden = found.Hidden
	g.mutex.Unlock()
	covers, exposed = g.coversFor(found.Hidden, ignoresCase(g.Tree.Root()))
	return covers, exposed, nil
}

func (g *Guard) current() []secret {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.hidden
}

// Paths returns the files that are hidden now.
func (g *Guard) Paths() []string {
	var paths []string
	for _, s := range g.current() {
		paths = append(paths, s.Path)
	}
	return paths
}

func (g *Guard) tell(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if _, repeated := g.told.LoadOrStore(message, nil); !repeated {
		g.Notify("%s", message)
	}
}
