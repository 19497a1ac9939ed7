package checkpoint

import (
	"encoding/binary"
	"path"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
)

// classify sets what an entry is now, and reports whether its content must be read.
func (s *scan) classify(n *node, at place, stat *unix.Stat_t) (read bool) {
	now, kind := stampOf(stat), kindOf(stat)
	if at.zone != inLooseObjects && (at.zone != inFiles || n.Name == GitName) {
		s.mutex.Lock()
		s.gitStamps = append(s.gitStamps, pathStamp{path.Join(at.top.path, at.path, n.Name), now.settled(s.began)})
		s.mutex.Unlock()
	}
	if kind != Folder && n.Kind == kind && n.stamp == now && n.Size == stat.Size && (s.has == nil || s.has(n.Entry)) {
		s.held[at.budget()].Add(n.Size)
		return false
	}
	if reason := s.excludes(n, at, kind, stat.Size); reason != Absent {
		if n.Kind != reason {
			n.leaveOut(reason)
		}
		n.isFolder = kind == Folder
		return false
	}
	n.isFolder = false
	mode := uint16(stat.Mode & 0o777)
	switch kind {
	case Folder:
		if n.Kind != Folder {
			n.leaveOut(Folder)
		}
		n.Mode = mode
		return false
	case Link:
		mode = 0
	}
	n.fresh = !n.Kind.Held()
	n.Entry, n.stamp, n.children = Entry{kind, mode, blobs.Content{Size: stat.Size}}, now, nil
	if at.zone == inFiles && stat.Size > MaxFileSize {
		n.tooLarge()
		return false
	}
	return true
}

// tooLarge keeps the time of the last write in place of the content's id, so that a change still shows.
func (n *node) tooLarge() {
	n.Kind, n.ID = TooLarge, blobs.ID{}
	binary.BigEndian.PutUint64(n.ID[:], uint64(n.stamp.modified))
}

func kindOf(stat *unix.Stat_t) Kind {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return File
	case unix.S_IFLNK:
		return Link
	case unix.S_IFDIR:
		return Folder
	}
	return Special
}

// excludes returns why an entry is left out, or Absent.
//
// What one checkpoint held stays in the next, whatever the ignore files and the index say by then: a sandbox can write those.
func (s *scan) excludes(n *node, at place, kind Kind, size int64) Kind {
	if at.zone != inFiles || n.Name == GitName {
		if kind == Link || kind == Special || at.zone == inModules && kind != Folder {
			return Special
		}
		return Absent
	}
	name := path.Join(at.path, n.Name)
	switch {
	case kind == Folder && s.masked[name]:
		return Masked
	case kind == Special:
		return Special
	case n.Kind.Held():
		return Absent
	case n.Kind == Hidden && kind != Folder:
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.wasHidden[name] = n
		return Hidden
	case s.sameRules && n.Kind == Ignored && n.isFolder == (kind == Folder):
		return Ignored
	case n.Kind == Unreadable, s.sameRules && n.Kind == TooLarge && kind == File:
		return Absent
	case s.ignorer.ignores(name, kind == Folder, size > MaxFileSize):
		return Ignored
	}
	return Absent
}

// hide leaves the secret files out, before any is read. It reports whether one is secret no longer, which takes another scan.
func (s *scan) hide(root *node, hidden []string) (again bool) {
	for _, name := range hidden {
		delete(s.wasHidden, name)
		if InGitFolder(name) {
			continue
		}
		if n := root.find(name); n != nil && n.Kind != Hidden && n.Kind != Folder && !n.isFolder && (n.fresh || !n.Kind.Held()) {
			n.leaveOut(Hidden)
		}
	}
	for _, n := range s.wasHidden {
		n.leaveOut(Absent)
	}
	return len(s.wasHidden) > 0
}
