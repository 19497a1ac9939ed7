package secretfiles

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/guard/witness"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const maxLost = 200

// memory is what earlier scans hid. A sandbox cannot rename a hidden file, but
// it can rename a folder above it, to a path that no pattern matches.
type memory struct {
	Hidden []secret
	// Lost files were not found again. Most were deleted, but one may have been moving at that moment.
	Lost []secret
	// Shared are the matching files that hold nothing of the user's, until they change.
	Shared []witness.Version
}

type secret struct {
	Path string
	// Origin is the path below the root that a pattern matched. The file is a secret while one still does.
	Origin string
	ID     witness.Version
	Stamp  statcache.Stamp
	Links  uint64
}

func describe(path, origin string) (s secret, isFile bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return secret{}, false
	}
	stat := info.Sys().(*syscall.Stat_t)
	return secret{path, origin, witness.VersionOf(info), statcache.OfInfo(info), uint64(stat.Nlink)}, true //nolint:unconvert // narrower on other systems
}

func (f Finder) memoryFile() string { return f.State.Path("secret-files", "hidden.json") }

func (f Finder) recall() memory {
	remembered, _ := statcache.Load[memory](f.memoryFile(), "")
	return remembered
}

func (f Finder) remember(before, now memory) error {
	if slices.Equal(before.Hidden, now.Hidden) && slices.Equal(before.Lost, now.Lost) && slices.Equal(before.Shared, now.Shared) {
		return nil
	}
	return statcache.Store(f.memoryFile(), "", nil, now)
}

// follow adds the remembered secrets to found, wherever they are now, and returns those that are nowhere.
func (f Finder) follow(before memory, found map[string]secret) (lost []secret) {
	var missing []secret
	for _, old := range before.Hidden {
		_, matched := found[old.Path]
		now, isFile := describe(old.Path, old.Origin)
		isFile = isFile && (matched || hostpath.RealPath(old.Path) == old.Path && f.inProject(old.Path))
		if !f.Patterns.Hides(old.Origin) {
			continue
		}
		// An edit on the host changes the version, and leaves it a secret.
		if isFile && !matched {
			found[old.Path] = now
		}
		if !isFile || now.ID.Inode != old.ID.Inode {
			missing = append(missing, old)
		}
	}
	lost = slices.DeleteFunc(slices.Concat(missing, before.Lost), func(old secret) bool { return !f.Patterns.Hides(old.Origin) })
	if len(lost) == 0 {
		return nil
	}
	names := map[string]bool{}
	for _, old := range lost {
		names[filepath.Base(old.Path)] = true
	}
	// Only the host can give the file itself another name, and may mean to share it that way.
	wanted := func(name string) bool { return names[name] }
	lost = f.claim(lost, found, f.Tree.Find(func(_, name string) bool { return wanted(name) }))
	if len(missing) > 0 {
		lost = f.claim(lost, found, f.inGitFolders(wanted))
	}
	return lost[:min(len(lost), maxLost)]
}

// claim adds each of the paths that is one of the wanted files to found, and returns the files that none is.
func (f Finder) claim(wanted []secret, found map[string]secret, paths []string) []secret {
	origins, seen := map[witness.Version]string{}, map[witness.Version]bool{}
	for _, s := range wanted {
		origins[s.ID] = s.Origin
	}
	for _, path := range paths {
		if s, isFile := describe(path, ""); isFile && origins[s.ID] != "" {
			if s.Origin, seen[s.ID] = origins[s.ID], true; found[path].Path == "" {
				found[path] = s
			}
		}
	}
	return slices.DeleteFunc(wanted, func(s secret) bool { return seen[s.ID] })
}

// addHardLinks hides a secret's other names. Any change to them changes its stamp.
func (f Finder) addHardLinks(before memory, found map[string]secret) {
	var linked []secret
	for _, s := range found {
		if s.Links > 1 && !slices.Contains(before.Hidden, s) {
			linked = append(linked, s)
		}
	}
	if len(linked) > 0 {
		f.claim(linked, found, append(f.Tree.Find(func(_, _ string) bool { return true }), f.inGitFolders(func(string) bool { return true })...))
	}
}

// inGitFolders searches the nested .git folders, which the tree leaves out and a sandbox can move things into.
func (f Finder) inGitFolders(wanted func(name string) bool) (paths []string) {
	for _, dir := range f.Tree.Named(".git") {
		if f.inProject(dir) {
			_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
				if wanted(filepath.Base(path)) {
					paths = append(paths, path)
				}
				return nil
			})
		}
	}
	return paths
}

// held reports whether s was hidden before, at this path or another.
func (m memory) held(s secret) bool {
	return slices.ContainsFunc(m.Hidden, func(old secret) bool { return old.Path == s.Path || old.ID == s.ID }) ||
		slices.ContainsFunc(m.Lost, func(old secret) bool { return old.ID == s.ID })
}
