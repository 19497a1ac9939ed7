package mask

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// maxEntries bounds the walk of a tree that a sandbox may have filled.
const maxEntries = 500_000

// Found is what a project's files ask for.
type Found struct {
	// Dirs are the folders to mask: those that exist, and those that a manifest implies.
	Dirs []string
	// Presets are the names of the toolchains it needs.
	Presets []string
}

// Detect looks through a project, at any depth, following no link.
func Detect(ctx context.Context, root string, st state.ProjectDir) (Found, error) {
	presets, err := preset.All()
	if err != nil {
		return Found{}, err
	}
	tree, err := os.OpenRoot(root)
	if err != nil {
		return Found{}, err
	}
	defer tree.Close()

	d := detector{tree: tree, presets: presets, dirs: map[string]bool{}, needed: map[string]bool{}}
	d.visit(".")
	dirs := slices.Sorted(maps.Keys(d.dirs))
	if len(dirs) > 0 {
		// Behind a mask, git would take a committed folder for deleted. Where git fails, it commits nothing either.
		tracked, _ := hostgit.Tracked(ctx, st, root, dirs...)
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return tracked[dir] != "" })
	}
	return Found{Dirs: dirs, Presets: slices.Sorted(maps.Keys(d.needed))}, nil
}

type detector struct {
	tree         *os.Root
	presets      []preset.Preset
	dirs, needed map[string]bool
	seen         int
}

func (d *detector) visit(dir string) {
	entries := d.list(dir)
	// A manifest in a tool's hidden folder or in test data is not the project's own.
	own := !slices.ContainsFunc(strings.Split(dir, "/"), func(part string) bool {
		return part != "." && part[0] == '.' || part == "testdata" || part == "fixtures" || part == "__fixtures__"
	})
	isManifest := func(name string) bool { return own && entries[name] != nil && !entries[name].IsDir() }
	if entries["pyvenv.cfg"] != nil || entries["CACHEDIR.TAG"] != nil {
		return // an environment or a cache under some other name
	}
	for _, p := range d.presets {
		if slices.ContainsFunc(p.Detect, isManifest) {
			d.needed[p.Name] = true
		}
		for name, manifests := range p.Masks {
			existing := entries[name]
			if existing != nil && existing.IsDir() || existing == nil && slices.ContainsFunc(manifests, isManifest) {
				d.add(path.Join(dir, name))
			}
			delete(entries, name)
		}
	}
	for name, entry := range entries {
		// Tools delete and recreate vendor, which a mount point inside it would prevent.
		if entry.IsDir() && name != ".git" && name != "vendor" && d.seen < maxEntries {
			d.visit(path.Join(dir, name))
		}
	}
}

// add takes a folder only if its name reads back the same from a line of masked-dirs.
func (d *detector) add(dir string) {
	if cleaned, err := clean(dir); err == nil && cleaned == dir && dir[0] != '#' {
		d.dirs[dir] = true
	}
}

// list returns what it can read: a folder that is closed to the user holds nothing to mask.
func (d *detector) list(dir string) map[string]fs.DirEntry {
	folder, err := d.tree.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	list, _ := folder.ReadDir(max(1, maxEntries-d.seen))
	d.seen += len(list)
	entries := make(map[string]fs.DirEntry, len(list))
	for _, entry := range list {
		entries[entry.Name()] = entry
	}
	return entries
}
