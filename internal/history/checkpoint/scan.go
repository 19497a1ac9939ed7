package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

const (
	maxEntries = 2_000_000
	maxPath    = 4000
)

// scan is the first half of a snapshot. It brings the index's names up to date, and finds the files to read.
type scan struct {
	ctx     context.Context
	began   time.Time
	masked  map[string]bool
	ignorer *ignorer
	// sameRules means that what was ignored still is.
	sameRules bool
	// has is set for a scan that must not rely on git's objects staying as written, nor on the store being whole.
	has func(Entry) bool

	group   errgroup.Group
	entries atomic.Int64
	// touched means that the index has changed.
	touched atomic.Bool
	// held counts the bytes of the files that need no reading, in the project and in git folders.
	held [2]atomic.Int64

	mutex   sync.Mutex
	batches []batch
	// wasHidden are the entries that stay hidden until hide has seen them.
	wasHidden map[string]*node
	// gitStamps cover the git folders, which no watcher does.
	gitStamps []pathStamp
}

// place is a folder, relative to the top of its scan.
type place struct {
	top  *top
	path string
	zone zone
}

// top is the project, or its git folder outside.
type top struct {
	path string
	dir  nofollow.Dir
}

func (p place) below(name string) place {
	return place{p.top, path.Join(p.path, name), p.zone.of(name)}
}

// budget is the index of the limit that the folder's files count against.
func (p place) budget() int {
	if p.zone == inFiles {
		return 0
	}
	return 1
}

type pathStamp struct {
	path  string
	stamp stamp
}

func (s *scan) run(t *top, n *node, z zone) error {
	s.group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	var stat unix.Stat_t
	if err := t.dir.Stat(".", &stat); err != nil {
		return &fs.PathError{Op: "read", Path: t.path, Err: err}
	}
	n.Kind = Folder
	if z == inGitDir {
		s.gitStamps = append(s.gitStamps, pathStamp{t.path, stampOf(&stat).settled(s.began)})
	}
	s.group.Go(func() error { return s.folder(t.dir, n, place{t, "", z}, stampOf(&stat)) })
	return s.group.Wait()
}

func (s *scan) folder(dir nofollow.Dir, n *node, at place, now stamp) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	var stat unix.Stat_t
	if at.zone == inModules && dir.Stat("HEAD", &stat) == nil {
		at.zone = inGitDir
	}
	listed := n.stamp != now
	if listed {
		names, err := dir.Names()
		if err != nil {
			return s.failed(n, at.path, err)
		}
		n.relist(slices.DeleteFunc(names, func(name string) bool { return at.zone.of(name) == outOfScope }))
		n.stamp = now.settled(s.began)
	}
	if s.entries.Add(int64(len(n.children))) > maxEntries {
		return fmt.Errorf("it has more than %d files that git does not ignore; ignore or mask some", maxEntries)
	}
	toRead := batch{place: at}
	// Backwards, so that refs are seen before the objects that they need.
	for i := len(n.children) - 1; i >= 0; i-- {
		child := &n.children[i]
		if child.Kind == Ignored && s.sameRules && !listed {
			continue
		}
		before := child.Entry
		if err := dir.Stat(child.Name, &stat); err != nil {
			if err := s.failed(child, at.below(child.Name).path, err); err != nil {
				return err
			}
		} else if s.classify(child, at, &stat) {
			toRead.files = append(toRead.files, child)
		} else if child.Kind == Folder {
			n.stale = n.stale || child.Entry != before
			if err := s.enter(dir, child, at.below(child.Name), stampOf(&stat)); err != nil {
				return err
			}
			continue
		}
		n.stale = n.stale || child.Entry != before
	}
	if len(toRead.files) > 0 {
		n.stale = true
		s.mutex.Lock()
		s.batches = append(s.batches, toRead)
		s.mutex.Unlock()
	}
	return nil
}

// relist keeps what is known of the names that are still there.
func (n *node) relist(names []string) {
	slices.Sort(names)
	children := make([]node, len(names))
	for i, name := range names {
		if known := n.find(name); known != nil {
			children[i] = *known
		}
		children[i].Name = name
	}
	n.children, n.stale = children, true
}

func (s *scan) enter(parent nofollow.Dir, n *node, at place, now stamp) error {
	if at.zone == inLooseObjects && n.stamp == now && s.has == nil {
		return nil // git never writes to an object twice
	}
	if len(at.path) > maxPath {
		return s.failed(n, at.path, unix.ENAMETOOLONG)
	}
	dir, err := parent.Enter(n.Name)
	if err != nil {
		return s.failed(n, at.path, err)
	}
	work := func() error {
		defer dir.Close()
		return s.folder(dir, n, at, now)
	}
	if at.zone == inFiles && s.group.TryGo(work) {
		return nil
	}
	return work()
}

// failed records an entry that cannot be read, and returns the errors that are not about that entry.
func (s *scan) failed(n *node, name string, err error) error {
	switch {
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE), errors.Is(err, unix.ENOMEM):
		return &fs.PathError{Op: "read", Path: name, Err: err}
	case errors.Is(err, fs.ErrNotExist):
		n.leaveOut(Absent)
	default:
		n.leaveOut(Unreadable)
	}
	s.touched.Store(true)
	return nil
}

func (n *node) leaveOut(kind Kind) {
	n.Entry, n.stamp, n.children, n.stale = Entry{Kind: kind}, stamp{}, nil, true
}
