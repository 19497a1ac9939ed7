package tree

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// FromSource reads a folder to install. A sandbox may be changing it, so no link is followed.
func FromSource(dir string) (Tree, error) { return (&walk{}).run(dir) }

// FromInstalled reads a plugin's folder in the store, apart from its data.
func FromInstalled(dir string) (Tree, error) { return (&walk{installed: true}).run(dir) }

type walk struct {
	installed bool
	tree      Tree
	rules     rules
	folders   int
}

func (w *walk) run(dir string) (Tree, error) {
	top, err := nofollow.Open(dir)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	w.tree = Tree{}
	return w.tree, w.folder(top, "")
}

func (w *walk) folder(dir nofollow.Dir, prefix string) error {
	if w.folders++; w.folders > maxFolders || len(prefix) > maxPath {
		return Refusal{prefix, "is one of too many folders"}
	}
	names, err := dir.Names()
	if err != nil {
		return unreadable(prefix, err)
	}
	slices.Sort(names)
	for _, name := range names {
		file := path.Join(prefix, name)
		if isLeftOut(file) || w.installed && file == DataName {
			continue
		}
		if err := w.entry(dir, name, file); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) entry(dir nofollow.Dir, name, file string) error {
	if err := checkTop(file); err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := dir.Stat(name, &stat); err != nil {
		return unreadable(file, err)
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return w.file(dir, name, file)
	case unix.S_IFLNK:
		return Refusal{file, isLink}
	case unix.S_IFDIR:
		inner, err := dir.Enter(name)
		if err != nil {
			return unreadable(file, err)
		}
		defer inner.Close()
		return w.folder(inner, file)
	}
	return Refusal{file, isSpecial}
}

func (w *walk) file(dir nofollow.Dir, name, file string) error {
	var stat unix.Stat_t
	opened, err := dir.Read(name, &stat)
	if err != nil {
		return unreadable(file, err)
	}
	defer opened.Close()
	// A backup made with `cp -l` gives installed files a second name, and changes none of them.
	if stat.Nlink > 1 && !w.installed {
		return Refusal{file, "is a hard link"}
	}
	if err := w.rules.admit(file, stat.Size); err != nil {
		return err
	}
	content := make([]byte, stat.Size)
	if _, err := io.ReadFull(opened, content); err != nil {
		return fmt.Errorf("%q changed while it was read: %w", file, err)
	}
	w.tree[file] = File{Executable: stat.Mode&unix.S_IXUSR != 0, Content: content}
	return nil
}

func unreadable(file string, err error) error { return &fs.PathError{Op: "read", Path: file, Err: err} }
