package agenthome

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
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

	"github.com/agentbox-cli/agentbox/internal/statcache"
)

const (
	// glanceEntries is how much of each imported folder a joining session checks, from the top down.
	glanceEntries = 64
	maxImported   = 256 << 20
	// notImported names what may hold credentials, and what the agent makes for itself.
	notImported = "{.git,.system,.DS_Store,.env,.env.*,.envrc,.netrc,.npmrc,.pypirc,.git-credentials,.ssh,.aws,*.pem,*.key,*.p12," +
		"id_rsa,id_ecdsa,id_ed25519,auth.json,credentials.json,.credentials.json,token.json,secrets.json}"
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
		if err := h.importTree(name, known[name], level); !absent(err) {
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

func isImported(name string) bool {
	return name == ".env.example" || !doublestar.MatchUnvalidated(notImported, name)
}

func (h *home) importTree(name string, was copied, level thoroughness) error {
	root, top, err := h.openHost(h.hostPath(name))
	if err != nil {
		return err
	}
	defer root.Close()
	intact := stamp(h.sandbox, name) != ""
	glance, err := walk(root, top, glanceEntries)
	if err != nil || (intact && level == glancing && glance.sum() == was.Glance) {
		return err
	}
	files := glance
	if len(glance) >= glanceEntries {
		if files, err = walk(root, top, maxEntries); err != nil {
			return err
		} else if len(files) >= maxEntries {
			return fmt.Errorf("it holds more than %d files", maxEntries)
		}
	}
	if intact && level == restoring {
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
	file, opened, err := openRegular(from, source, os.O_RDONLY)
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

// listed is a file, link or folder, with its path below the top of a walk.
type listed struct {
	fs.FileInfo
	path string
}

type listing []listed

// walk lists what is imported from top, level by level, until it has limit entries.
func walk(root *os.Root, top string, limit int) (listing, error) {
	info, err := root.Lstat(top)
	if err != nil {
		return nil, err
	}
	all := listing{{info, "."}}
	for i := 0; i < len(all) && len(all) < limit; i++ {
		if !all[i].IsDir() {
			continue
		}
		entries, err := list(root, path.Join(top, all[i].path))
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, entry := range entries {
			isLink := entry.Mode().Type() == fs.ModeSymlink
			if (entry.IsDir() || entry.Mode().IsRegular() || (isLink && i > 0)) && isImported(entry.Name()) {
				all = append(all, listed{entry, path.Join(all[i].path, entry.Name())})
			}
		}
	}
	return all, nil
}

func (l listing) sum() string {
	hash := sha256.New()
	for _, file := range l {
		_, _ = io.WriteString(hash, file.path+"\x00"+string(statcache.OfInfo(file))+"\x00")
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
