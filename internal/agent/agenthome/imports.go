package agenthome

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const (
	// glanceEntries is how much of each imported folder is checked before a session, from the top down.
	glanceEntries = 64
	maxImported   = 256 << 20
)

// copied describes an imported file or folder as it was when last copied.
type copied struct {
	// Glance and Host sum up the host's side, in part and in whole. Sandbox sums up the copy.
	Glance, Host, Sandbox string
}

// copiedFile holds the stamps of both sides of one file.
type copiedFile struct{ Host, Sandbox statcache.Stamp }

// importFiles brings the files and folders under `import` up to date.
func (h *home) importFiles(level thoroughness) {
	known := h.copies.load()
	names := h.importedNames()
	for name := range known {
		if !slices.Contains(names, name) {
			h.failed("remove the copy of ~/"+name, h.copyTree(name, nil, "", nil))
			h.copies.forget(name)
		}
	}
	for _, name := range names {
		if err := h.importTree(name, known[name], level); !nofollow.IsGone(err) {
			h.failed("import "+h.hostPath(name), err)
		}
	}
	h.failed("record what was imported", h.copies.save())
}

// importedNames expands the patterns. A link inside an imported folder is the user's way to add
// a skill from elsewhere, so it counts as an import of its own. Deeper links stay links.
func (h *home) importedNames() []string {
	var names []string
	for _, pattern := range h.agent.Import {
		dir := path.Dir(pattern)
		entries, _ := os.ReadDir(h.hostPath(dir)) // no folder, no imports
		for _, entry := range entries {
			if !doublestar.MatchUnvalidated(path.Base(pattern), entry.Name()) {
				continue
			}
			name := path.Join(dir, entry.Name())
			names = append(names, name)
			if entry.Type().IsRegular() {
				continue
			}
			children, _ := os.ReadDir(h.hostPath(name))
			for _, child := range children {
				if child.Type() == fs.ModeSymlink && isImported(child.Name()) {
					names = append(names, path.Join(name, child.Name()))
				}
			}
		}
	}
	return names
}

func (h *home) importTree(name string, was copied, level thoroughness) error {
	root, top, err := h.openHost(h.hostPath(name))
	if err != nil {
		return err
	}
	defer root.Close()
	intact := stamp(h.sandbox, name) != ""
	glance, err := walk(root, top, glanceEntries)
	if err != nil {
		return err
	}
	files, large := glance, len(glance) >= glanceEntries
	restore := level == restoring || (level == checking && h.unrestored[name])
	if large && intact && level != checking && glance.sum() == was.Glance {
		// The rest can wait for an agent's launch, which takes far longer anyway.
		h.unrestored[name] = h.unrestored[name] || restore
		return nil
	}
	delete(h.unrestored, name)
	if large {
		if files, err = walk(root, top, maxEntries); err != nil {
			return err
		} else if len(files) >= maxEntries {
			return fmt.Errorf("it holds more than %d files", maxEntries)
		}
	}
	if intact && restore {
		inside, _ := walk(h.sandbox, name, maxEntries)
		intact = inside.sum() == was.Sandbox
	}
	if intact && files.sum() == was.Host {
		return nil
	}
	if err := h.copyTree(name, root, top, files); err != nil {
		return err
	}
	inside, _ := walk(h.sandbox, name, maxEntries)
	h.copies.set(name, copied{Glance: glance.sum(), Host: files.sum(), Sandbox: inside.sum()})
	return nil
}

// copyTree copies the files that differ, and removes the copies of those that the host no longer has.
func (h *home) copyTree(name string, from *os.Root, top string, files listing) error {
	manifest := newLedger[copiedFile](h.records, "files", name)
	known, present := manifest.load(), map[string]bool{}
	for _, file := range files {
		present[file.path] = !file.IsDir()
	}
	for gone := range known {
		if !present[gone] {
			// Removing a folder fails once it holds anything else.
			for target := path.Join(name, gone); strings.HasPrefix(target, name) && h.sandbox.Remove(target) == nil; {
				target = path.Dir(target)
			}
			manifest.forget(gone)
		}
	}
	var firstFailure error
	for _, file := range files {
		target := path.Join(name, file.path)
		if file.IsDir() || known[file.path] == (copiedFile{statcache.OfInfo(file), stamp(h.sandbox, target)}) {
			continue
		}
		err := h.copyFile(from, path.Join(top, file.path), file.FileInfo, target)
		if firstFailure = cmp.Or(firstFailure, err); err == nil {
			manifest.set(file.path, copiedFile{statcache.OfInfo(file), stamp(h.sandbox, target)})
		}
	}
	return errors.Join(firstFailure, manifest.save())
}

func (h *home) copyFile(from *os.Root, source string, info fs.FileInfo, target string) error {
	if info.Mode().Type() == fs.ModeSymlink {
		link, err := from.Readlink(source)
		if err != nil {
			return err
		}
		_ = h.sandbox.Remove(target)
		return cmp.Or(h.sandbox.MkdirAll(path.Dir(target), 0o700), h.sandbox.Symlink(link, target))
	}
	file, opened, err := plainfile.Open(from.OpenFile, source, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if !os.SameFile(info, opened) {
		return fmt.Errorf("%s was replaced meanwhile", source)
	}
	if info.Size() > maxImported {
		h.note("%s is larger than %d MiB, so it was not imported", filepath.Join(from.Name(), source), maxImported>>20)
		return nil
	}
	return replace(h.sandbox, target, info.Mode().Perm()|0o600, func(out *os.File) error {
		_, err := io.Copy(out, io.LimitReader(file, maxImported))
		return err
	})
}
