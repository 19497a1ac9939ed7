package secretfiles

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
)

const (
	// maxSpellings is enough for eight letters, as in .env.local or web/.env.
	maxSpellings = 256
	// maxCovers bounds what spellings add to a sandbox's start.
	maxCovers = 1024
)

// targets returns the paths to cover for one file, within a number of mounts, and whether they are all its spellings.
//
// A virtual machine's share of a disk that ignores letter case can treat each
// spelling of a path as a file of its own, so each needs its own cover.
func targets(root, path string, room int) (paths []string, complete bool) {
	limit := min(maxSpellings, room)
	if all := spellings(path, len(root), limit); all != nil {
		return all, true
	}
	// Some shares tell apart only the spellings of a file's own name.
	if own := spellings(path, len(filepath.Dir(path)), limit); own != nil {
		return own, false
	}
	return []string{path}, false
}

// coversFor returns the covers for the hidden files, and the files that stay readable under some spelling.
func (g *Guard) coversFor(hidden []secret, anyCase bool) (covers []remount.Mount, exposed []string) {
	for _, s := range hidden {
		source, paths, complete := g.cover(s.Path, hidden), []string{s.Path}, true
		if anyCase {
			paths, complete = targets(g.Tree.Root(), s.Path, maxCovers-len(covers))
		}
		if !complete && !g.PartialCovers {
			exposed = append(exposed, g.relative(s.Path))
		}
		for _, path := range paths {
			covers = append(covers, remount.Mount{Source: source, Target: path, ReadOnly: true})
		}
	}
	return covers, exposed
}

func exposedError(paths []string) error {
	return fmt.Errorf("this disk ignores letter case, and a path of more than eight letters cannot be hidden in every spelling: %s; "+
		"move such files out of the project, or accept that by setting x-agentbox.partial_covers to true in .agentbox/local.yml", strings.Join(paths, ", "))
}

// ignoresCase looks for a spelling of .agentbox that opens but is not listed. Inode numbers would not tell: a share may give each spelling its own.
func ignoresCase(root string) bool {
	probe := strings.ToUpper(project.ConfigDirName)
	if !hostpath.Exists(filepath.Join(root, probe)) {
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
