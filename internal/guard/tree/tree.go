// Package tree walks and watches a project's folders once, for every guard
// that needs to know which files exist. It follows no link, and enters neither
// a masked folder nor a .git folder. All paths are absolute.
package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime exceeds the coarsest file time. A folder that changed more
// recently can change again and keep its stamp.
const settleTime = 2 * time.Second

// Tree is an index of the names in a project's folders.
type Tree struct {
	root, cache string
	skip        map[string]bool

	mutex   sync.Mutex
	folders map[string]folder
	unsaved bool
	// walked is set by the first walk, whose error is failure. Until then folders holds what the cache says.
	walked  bool
	failure error
	// searches holds the results of Search, until a folder's listing changes.
	searches map[string][]string
	// watcher is told of each folder before it is read, so that no change falls between the two.
	watcher *Watcher
}

type folder struct {
	stamp stamp
	// Names are joined by slashes, which no name holds: a big index then loads with few allocations.
	files, dirs string
	// locked marks a folder of the user's own that its mode keeps us from listing.
	locked bool
}

// stamp uses the change time, which no sandbox can set.
type stamp struct {
	inode   uint64
	changed int64
}

// Open indexes the folder root, reading only what changed since the index was
// saved in the file cache. The masked folders are relative to root.
func Open(root, cache string, masked []string) (*Tree, error) {
	t := Load(root, cache, masked)
	return t, t.Ensure()
}

// Load is Open with the walk put off until the tree is first asked or watched, so that one walk serves both.
func Load(root, cache string, masked []string) *Tree {
	t := &Tree{root: root, cache: cache, skip: map[string]bool{}, folders: readCache(cache)}
	for _, dir := range masked {
		t.skip[filepath.Join(root, dir)] = true
	}
	return t
}

// Ensure walks the folders unless that has been done, and returns the first walk's error.
func (t *Tree) Ensure() error {
	t.lockWalked()
	defer t.mutex.Unlock()
	return t.failure
}

func (t *Tree) lockWalked() {
	if t.mutex.Lock(); !t.walked {
		_, _ = t.refresh() // kept as failure
	}
}

// Root is the project's folder.
func (t *Tree) Root() string { return t.root }

// Refresh brings the whole index up to date, at one stat per unchanged folder, and returns the paths that are new to it.
func (t *Tree) Refresh() ([]string, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.refresh()
}

func (t *Tree) refresh() (added []string, err error) {
	if !t.walked {
		defer func() {
			if t.walked, t.failure = true, err; err == nil {
				t.save()
			}
		}()
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	walk := walk{Tree: t, dir: root, seen: make(map[string]bool, len(t.folders))}
	walk.visit(t.root)
	for path := range t.folders {
		if !walk.seen[path] {
			t.drop(path)
		}
	}
	return walk.added, walk.err
}

func (t *Tree) drop(dir string) {
	delete(t.folders, dir)
	t.searches = nil
	t.watcher.leave(dir)
}

// IsFolder reports whether path is a folder that the tree has entered.
func (t *Tree) IsFolder(path string) bool {
	t.lockWalked()
	defer t.mutex.Unlock()
	_, known := t.folders[path]
	return known
}

// IsMasked reports whether path is a masked folder, or lies in one.
func (t *Tree) IsMasked(path string) bool {
	for ; len(path) > len(t.root); path = filepath.Dir(path) {
		if t.skip[path] {
			return true
		}
	}
	return false
}

// Locked returns the folders whose content is unknown, although a sandbox can reach it or change their mode.
func (t *Tree) Locked() []string {
	t.lockWalked()
	defer t.mutex.Unlock()
	var locked []string
	for path, folder := range t.folders {
		if folder.locked {
			locked = append(locked, path)
		}
	}
	slices.Sort(locked)
	return locked
}

// walk is one pass over some of the tree, with its mutex held.
type walk struct {
	*Tree
	dir *os.Root
	// seen is nil in a pass that only descends into folders that are new.
	seen  map[string]bool
	added []string
	err   error
}

func (w *walk) visit(path string) {
	// The watch comes first, so that a change shows either in the stamp or as an event.
	entered := w.watcher.enter(path)
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		if errors.Is(err, unix.ENAMETOOLONG) {
			w.err = &fs.PathError{Op: "cannot check the folder", Path: path, Err: err}
		}
		if entered {
			w.watcher.leave(path)
		}
		return
	}
	now := stamp{stat.Ino, stat.Ctim.Nano()}
	if w.folders[path].stamp != now {
		w.read(path, now, int(stat.Uid) == os.Getuid(), stat.Mode&0o500 == 0o500)
	}
	if w.seen != nil {
		w.seen[path] = true
	}
	for name := range strings.SplitSeq(w.folders[path].dirs, "/") {
		if name == "" || name == ".git" {
			continue
		}
		child := path + "/" + name
		if _, known := w.folders[child]; !w.skip[child] && (w.seen != nil || !known) {
			w.visit(child)
		}
	}
}

func (w *walk) read(path string, now stamp, own, open bool) {
	entries, err := w.list(path)
	if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		w.err = err
	}
	before, known := w.folders[path], map[string]bool{}
	for name := range strings.SplitSeq(before.files+"/"+before.dirs, "/") {
		known[name] = true
	}
	var files, dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
		if !known[entry.Name()] {
			w.added = append(w.added, path+"/"+entry.Name())
		}
	}
	after := folder{files: strings.Join(files, "/"), dirs: strings.Join(dirs, "/"), locked: own && !open && os.Getuid() != 0}
	if err == nil && !after.locked && time.Since(time.Unix(0, now.changed)) > settleTime {
		after.stamp, w.unsaved = now, true
	}
	if after.files != before.files || after.dirs != before.dirs {
		w.searches = nil
	}
	w.folders[path] = after
}

func (w *walk) list(path string) ([]fs.DirEntry, error) {
	inside, err := w.dir.OpenFile("."+strings.TrimPrefix(path, w.root), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer inside.Close()
	// A file opened in a Root stats each entry that it lists. A plain copy of its descriptor does not.
	fd, err := unix.FcntlInt(inside.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	return dir.ReadDir(-1)
}
