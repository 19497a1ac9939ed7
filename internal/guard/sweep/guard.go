// Package sweep keeps what a sandbox writes away from the programs that the
// host runs unasked: git, agents, editors and shells.
//
// Before a project's first sandbox starts, the files that those programs obey
// are recorded as the baseline. New content in one of them is set aside, and the
// earlier state restored: at once in a git folder, and otherwise when a session
// ends. The baseline holds until the project's last sandbox is gone.
package sweep

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/guard/provenance"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Guard sweeps one project. Several processes may each have one.
type Guard struct {
	state state.ProjectDir
	root  string
	// backups receives a file that an accepted one replaces.
	backups string
	history provenance.History

	mutex sync.Mutex
	book  book
	tree  *tree.Tree
	// running is held, shared, from Begin to End. The kernel releases it if the process dies.
	running *flock.Flock
	// parsed holds git's reading of each config met so far.
	parsed map[digest][]gitconfig.Entry
}

// New returns the project's guard.
func New(st state.Dir, p project.Project) *Guard {
	dir := st.Project(p.ID)
	return &Guard{
		state: dir, root: p.Root, backups: st.Backups(), history: provenance.Of(st, p),
		book: book{dir: dir.Path("guard")}, parsed: map[digest][]gitconfig.Entry{},
	}
}

// Sandbox describes the sandbox that is about to start.
type Sandbox struct {
	// Tree must be up to date.
	Tree *tree.Tree
	// Masked are the folders, relative to the project, that it cannot write to.
	Masked []string
	// AgentFiles are the patterns of agents' project files. RoutineFiles are the paths of those that agents write as they work.
	AgentFiles, RoutineFiles []string
	// Plan returns the user's git links and the guards' mounts. It runs when nothing is left of a crashed sandbox.
	Plan func() (gitconfig.Links, []remount.Mount, error)
}

// Begin records the baseline, unless a running sandbox has one, and returns the mounts to start with.
func (g *Guard) Begin(ctx context.Context, box Sandbox) (mounts []remount.Mount, err error) {
	err = g.locked(func() error {
		g.tree = box.Tree
		first := g.noneRunning()
		if first && g.book.isOpen() {
			if err := g.finish(ctx); err != nil {
				return err
			}
		}
		links, planned, err := box.Plan()
		if err != nil {
			return err
		}
		if first {
			err = g.record(ctx, box, links, planned)
		} else {
			planned, err = g.join(box, planned)
		}
		if err != nil {
			return err
		}
		g.book.holdReserve()
		g.running = flock.New(g.book.path("running"))
		if err := errors.Join(g.running.RLock(), os.WriteFile(g.book.path(openMarker), nil, 0o600)); err != nil {
			return err
		}
		mounts = append(planned, g.coverRoutineFiles(ctx)...) //nolint:gocritic // planned is not used again
		return nil
	})
	return mounts, err
}

func (g *Guard) record(ctx context.Context, box Sandbox, user gitconfig.Links, mounts []remount.Mount) error {
	g.book.setScope(scope{
		Outside:  hostgit.Outside(ctx, g.state, g.root),
		Patterns: slices.Concat(box.AgentFiles, toolPatterns),
		Routine:  box.RoutineFiles,
		Masked:   g.masks(box.Masked),
		Git:      g.readGitScope(ctx, user),
		Mounted:  inodesOf(mounts),
	})
	if err := g.history.NoteHost(ctx); err != nil && !errors.Is(err, hostgit.ErrNoGit) {
		log.Print(err) // no commit is trusted that was not before
	}
	found := g.scan(adopting)
	g.book.forgetExcept(found.files)
	return g.adopt(found, func(string) bool { return true })
}

// join fits another sandbox into the running ones' baseline.
func (g *Guard) join(box Sandbox, mounts []remount.Mount) ([]remount.Mount, error) {
	joined := g.book.Scope
	// A running sandbox can swap a folder that it has not pinned for a link, which the engine would follow on the host.
	mounts = slices.DeleteFunc(mounts, func(m remount.Mount) bool {
		return m.Source == m.Target && !slices.ContainsFunc(joined.Mounted, func(o mounted) bool { return o.Path == m.Target })
	})
	joined.Mounted = slices.DeleteFunc(slices.Clone(joined.Mounted), func(o mounted) bool {
		return !slices.ContainsFunc(mounts, func(m remount.Mount) bool { return m.Target == o.Path })
	})
	unmasked := slices.DeleteFunc(joined.maskedDirs(), func(dir string) bool { return slices.Contains(box.Masked, dir) })
	joined.Masked = slices.DeleteFunc(slices.Clone(joined.Masked), func(m mounted) bool { return slices.Contains(unmasked, m.Path) })
	g.book.setScope(joined)
	if len(unmasked) == 0 {
		return mounts, nil
	}
	return mounts, g.adopt(g.scan(thorough), func(path string) bool {
		return slices.ContainsFunc(unmasked, func(dir string) bool { return hostpath.Contains(g.root+"/"+dir, path) })
	})
}

// Sweep sets aside all new content. The tree must be up to date.
func (g *Guard) Sweep(ctx context.Context) error {
	return g.locked(func() error {
		if g.running == nil {
			return nil
		}
		return g.sweepAll(ctx)
	})
}

// End is the last sweep. Call it when nothing runs in the sandbox any more. Further calls do nothing.
func (g *Guard) End(ctx context.Context) error {
	return g.locked(func() error {
		if g.running == nil {
			return nil
		}
		err := g.running.Close()
		if g.running = nil; g.noneRunning() {
			return errors.Join(err, g.finish(ctx))
		}
		return errors.Join(err, g.sweepAll(ctx))
	})
}

// IsOpen reports whether a sandbox runs, or one has had no last sweep.
func (g *Guard) IsOpen() bool { return g.book.isOpen() }

// Finish does the last sweep for sandboxes whose supervisors died, if there are any. With none, it costs one stat.
func (g *Guard) Finish(ctx context.Context) (crashed bool, err error) {
	if !g.book.isOpen() {
		return false, nil
	}
	err = g.locked(func() (err error) {
		if crashed = g.book.isOpen() && g.noneRunning(); !crashed {
			return nil
		}
		if g.tree, err = tree.Open(g.root, "", g.book.Scope.maskedDirs()); err != nil {
			return err
		}
		return g.finish(ctx)
	})
	return crashed, err
}

// Recover is Finish, and returns that sweep's News.
func (g *Guard) Recover(ctx context.Context) ([]Item, error) {
	crashed, err := g.Finish(ctx)
	if !crashed {
		return nil, err
	}
	items, newsErr := g.News(0)
	return items, errors.Join(err, newsErr)
}

// finish closes the baseline. After a failure it stays open, and the next command tries again.
func (g *Guard) finish(ctx context.Context) error {
	// This sweep does not rely on the watcher. What can be swept is, even if some folder cannot be read.
	_, err := g.tree.Refresh()
	if err := errors.Join(err, g.sweepAll(ctx)); err != nil {
		return err
	}
	g.removePlaceholders()
	if err := g.history.NoteSandbox(ctx); err != nil && !errors.Is(err, hostgit.ErrNoGit) {
		log.Print(err)
	}
	return os.Remove(g.book.path(openMarker))
}

func (g *Guard) noneRunning() bool {
	probe := flock.New(g.book.path("running"))
	defer probe.Close()
	free, _ := probe.TryLock()
	return free
}

// locked runs work on the current book, alone among the project's processes, and saves the book.
func (g *Guard) locked(work func() error) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	lock, err := statefile.Lock(g.book.path("lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := g.book.load(); err != nil {
		return err
	}
	before := g.book.loaded
	if err := errors.Join(work(), g.book.save()); err != nil || g.book.loaded == before {
		return err
	}
	g.book.dropUnusedContent()
	return nil
}
