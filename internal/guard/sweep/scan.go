package sweep

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const (
	maxFileSize = 8 << 20
	maxLinks    = 40
)

// role is what the host makes of a file.
type role uint8

const (
	toolFile role = iota
	// workTreeHook is a hook, or a script that git's config names, outside the git folder.
	workTreeHook
	rebaseTodo
	mergeStrategy
	// From here on, the host's git acts on the file at its next run, which an editor starts every few seconds.
	gitConfig
	gitHook
	gitFile
	commonDir
	gitLink
)

func (r role) urgent() bool { return r >= gitConfig }

type depth uint8

const (
	// urgentOnly looks at git's files alone.
	urgentOnly depth = iota
	thorough
	// adopting is thorough, and follows every link, as no sandbox runs.
	adopting
)

type sighting struct {
	role role
	info fs.FileInfo
}

// scan is one search for the files that the host obeys.
type scan struct {
	*Guard
	depth   depth
	files   map[string]sighting
	gitDirs map[string]bool
	// checkouts are the folders with a .git.
	checkouts []string
	// hookFolders are the real paths of those in the work tree.
	hookFolders []string
	// tookInLink is set by the sweep.
	tookInLink bool
	// visited stops the cycles that links can make.
	visited map[string]bool
	// watch, if set, is told of a folder in a git folder before it is read.
	watch func(dir string)
}

func (g *Guard) scan(d depth) *scan { return g.scanWatching(d, nil) }

func (g *Guard) scanWatching(d depth, watch func(string)) *scan {
	s := &scan{Guard: g, depth: d, watch: watch, files: map[string]sighting{}, gitDirs: map[string]bool{}, visited: map[string]bool{}}
	g.unlockFolders()
	var patterns []string
	if d != urgentOnly {
		patterns = g.book.Scope.Patterns
	}
	tools := newMatcher(patterns)
	wanted := func(name string) bool {
		name = fold(name)
		return name == ".git" || name == "head" || tools.starts(name)
	}
	for _, path := range append(g.tree.Search(fmt.Sprintf("sweep/%q", patterns), wanted), s.inExposedMasks(wanted)...) {
		switch name := filepath.Base(path); {
		case fold(name) == ".git":
			s.dotGit(path)
		case fold(name) == "head":
			s.bareRepository(filepath.Dir(path))
		case !isDependency(strings.TrimPrefix(path, g.root)):
			s.matching(path, name, tools, toolFile)
		}
	}
	if outside := g.book.Scope.Outside; outside != "" {
		s.gitDir(outside)
	}
	s.linked()
	return s
}

// inExposedMasks searches each masked folder that was replaced. Renaming the folder above one lets a sandbox write there.
func (s *scan) inExposedMasks(wanted func(name string) bool) (paths []string) {
	for _, mask := range s.book.Scope.Masked {
		dir := filepath.Join(s.root, mask.Path)
		if s.depth == thorough && inodeOf(dir) != mask.Inode && hostpath.RealPath(dir) == dir {
			if exposed, err := tree.Open(dir, "", nil); err == nil {
				paths = append(paths, exposed.Search("sweep", wanted)...)
			}
		}
	}
	return paths
}

// isDependency is true where packages bring their authors' settings along, and nobody opens an editor.
func isDependency(path string) bool {
	return strings.Contains(path, "/node_modules/") || strings.Contains(path, "/site-packages/")
}

// unlockFolders opens the folders that can be entered but not listed, where a file would be out of sight but in use.
func (g *Guard) unlockFolders() {
	for opened := true; opened; {
		opened = false
		for _, dir := range g.tree.Locked() {
			if info, err := os.Lstat(dir); err == nil && info.Mode()&0o500 == 0o100 {
				opened = g.allow(dir, 0o400) || opened
			}
		}
		if opened {
			_, _ = g.tree.Refresh() // the last sweep reports a failure
		}
	}
}

// allow gives the user the permissions that they lack on a file of theirs, and reports whether it changed any.
func (g *Guard) allow(path string, needed fs.FileMode) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&needed == needed {
		return false
	}
	if path == g.root || path == g.book.Scope.Outside {
		return os.Chmod(path, info.Mode()|needed) == nil
	}
	parent, err := g.area(path).Parent(path, false)
	if err != nil {
		return false
	}
	defer parent.Close()
	return parent.Chmod(filepath.Base(path), info.Mode()|needed) == nil
}

// area returns the folder that holds path and that sandboxes can write to, or nothing.
func (g *Guard) area(path string) nofollow.Folder {
	for _, dir := range []string{g.root, g.book.Scope.Outside} {
		if dir != "" && hostpath.Contains(dir, path) {
			return nofollow.Folder(dir)
		}
	}
	return ""
}

func (g *Guard) read(path string) (nofollow.File, error) {
	file, err := g.area(path).Read(path, maxFileSize)
	if os.IsPermission(err) && g.allow(path, 0o400) {
		return g.area(path).Read(path, maxFileSize)
	}
	return file, err
}

func (s *scan) see(path string, r role, info fs.FileInfo) {
	if seen, ok := s.files[path]; !ok || seen.role < r {
		s.files[path] = sighting{r, info}
	}
}

// file notes the file that path leads to, and each link on the way.
func (s *scan) file(path string, r role) {
	if path, info := s.resolve(path, r); info != nil && !info.IsDir() {
		s.see(path, r, info)
	}
}

// matching notes what matches at and below path. name is the path as the patterns see it.
func (s *scan) matching(path, name string, m matcher, r role) {
	matches, leadsOn := m.matches(name), m.leadsOn(name)
	if !matches && !leadsOn {
		return
	}
	real, info := s.resolve(path, r)
	first, _, _ := strings.Cut(name, "/")
	visit := first + "/" + real
	switch {
	case info == nil:
	case !info.IsDir():
		if matches {
			s.see(real, r, info)
		}
	case leadsOn && (real == path || !s.visited[visit]):
		s.visited[visit] = true
		for _, entry := range s.list(real) {
			if child := entry.Name(); child != ".git" && child != "node_modules" {
				s.matching(filepath.Join(real, child), name+"/"+child, m, r)
			}
		}
	}
}

func (s *scan) list(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) && s.allow(dir, 0o500) {
		entries, _ = os.ReadDir(dir)
	}
	return entries
}

// resolve follows path, whose folder is real, as the host would, and notes the
// links. It stops at a new link, whose target is no tool's file just because a
// sandbox pointed at it. It returns no info for what sandboxes cannot reach.
func (s *scan) resolve(path string, r role) (string, fs.FileInfo) {
	return s.resolveFrom(filepath.Dir(path), filepath.Base(path), r)
}

func (s *scan) resolveFrom(dir, rest string, r role) (string, fs.FileInfo) {
	var info fs.FileInfo
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		path := filepath.Join(dir, name)
		var err error
		if info, err = os.Lstat(path); err != nil {
			return "", nil
		} else if info.Mode()&fs.ModeSymlink == 0 {
			dir = path
			continue
		}
		target, err := os.Readlink(path)
		if s.area(path) != "" {
			s.see(path, linkRole(r), info)
			if !s.isKnown(path, info, nofollow.File{Mode: fs.ModeSymlink, Data: []byte(target)}) {
				return "", nil
			}
		}
		if links++; err != nil || links > maxLinks {
			return "", nil
		}
		if filepath.IsAbs(target) {
			dir = "/"
		}
		rest = strings.TrimSuffix(target+"/"+rest, "/")
	}
	if s.area(dir) == "" {
		return "", nil
	}
	return dir, info
}

func linkRole(r role) role {
	if r == toolFile || r == workTreeHook {
		return r
	}
	return gitLink
}

func (s *scan) isKnown(path string, info fs.FileInfo, file nofollow.File) bool {
	base := s.book.Baseline[path]
	return s.depth == adopting || base.Stamp == statcache.OfInfo(info) || base.is(file) || s.isCovered(path)
}
