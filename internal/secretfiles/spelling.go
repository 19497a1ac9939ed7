package secretfiles

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/project"
)

const (
	// maxSpellings is enough for eight letters, as in .env.local or web/.env.
	maxSpellings = 256
	// maxCovers bounds what spellings add to a sandbox's start.
	maxCovers = 1024
)

// targets returns the paths to cover for one file, within a number of mounts.
//
// A virtual machine's share of a disk that ignores letter case can treat each
// spelling of a path as a file of its own, so each needs its own cover.
func (g *Guard) targets(path string, room int) []string {
	root := g.Tree.Root()
	if !ignoresCase(root) {
		return []string{path}
	}
	limit := min(maxSpellings, room)
	if all := spellings(path, len(root), limit); all != nil {
		return all
	}
	// The disk will not change, so once is enough.
	if os.Mkdir(g.State.Path("secret-files", "told-"+shortHash(path)), 0o700) == nil {
		g.tell("this disk ignores letter case, and %s has too many spellings to cover, so the sandbox may read it under another; "+
			"move it out of the project, or give it a path of at most eight letters", g.relative(path))
	}
	// Some shares tell apart only the spellings of a file's own name.
	if own := spellings(path, len(filepath.Dir(path)), limit); own != nil {
		return own
	}
	return []string{path}
}

// ignoresCase looks for a spelling of .agentbox that opens but is not listed. Inode numbers would not tell: a share may give each spelling its own.
func ignoresCase(root string) bool {
	probe := strings.ToUpper(project.ConfigDirName)
	if _, err := os.Lstat(filepath.Join(root, probe)); err != nil {
		return false
	}
	entries, _ := os.ReadDir(root)
	listed := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	return !listed(probe) || !listed(project.ConfigDirName)
}

// spellings returns path with each letter case from an offset on, itself first, or nil if there are more than limit.
func spellings(path string, from, limit int) []string {
	const caseBit = 'a' - 'A'
	paths := []string{path}
	for i := from; i < len(path); i++ {
		if letter := path[i] | caseBit; letter < 'a' || letter > 'z' {
			continue
		}
		if 2*len(paths) > limit {
			return nil
		}
		for _, spelling := range paths {
			paths = append(paths, spelling[:i]+string(rune(spelling[i]^caseBit))+spelling[i+1:])
		}
	}
	return paths
}
