package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// writer changes the project, which a sandbox may be changing too.
type writer struct {
	ctx   context.Context
	store *checkpoint.Store
	root  string
	notes []string
}

// restoreFiles goes on past a file that fails.
func (w *writer) restoreFiles(changes []checkpoint.Change) error {
	root, err := nofollow.Open(w.root)
	if err != nil {
		return err
	}
	defer root.Close()
	var failed []error
	do := func(c checkpoint.Change, step func(nofollow.Dir, string, checkpoint.Change) error) {
		if w.ctx.Err() != nil {
			return
		}
		if err := inFolderOf(root, c.Path, func(dir nofollow.Dir, name string) error { return step(dir, name, c) }); err != nil {
			failed = append(failed, fmt.Errorf("cannot restore %s: %w", ui.OneLine(c.Path), err))
		}
	}
	// Removals come first, since a disk that ignores case may take a new name for an old one.
	for _, c := range slices.Backward(changes) {
		if c.New.Kind.Held() && c.New.Kind != c.Old.Kind {
			do(c, w.remove)
		}
	}
	for _, c := range changes {
		if c.Old.Kind == checkpoint.Folder && c.New.Kind != checkpoint.Folder {
			do(c, w.makeFolder)
		} else if c.Old.Kind == checkpoint.File || c.Old.Kind == checkpoint.Link {
			do(c, w.put)
		}
	}
	for _, c := range slices.Backward(changes) {
		if c.Old.Kind == checkpoint.Folder && (c.New.Kind != checkpoint.Folder || c.New.Mode != c.Old.Mode) {
			do(c, setFolderMode)
		}
	}
	const maxShown = 10
	if len(failed) > maxShown {
		failed = append(failed[:maxShown], fmt.Errorf("and %d more", len(failed)-maxShown))
	}
	return errors.Join(append(failed, w.ctx.Err())...)
}

// inFolderOf runs work in the folder that holds a path, which is writable meanwhile.
func inFolderOf(top nofollow.Dir, name string, work func(dir nofollow.Dir, name string) error) error {
	dir, err := top.Descend(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	var stat unix.Stat_t
	if dir.Stat(".", &stat) == nil && stat.Mode&0o200 == 0 && dir.Chmod(permissions(&stat)|0o200) == nil {
		defer dir.Chmod(permissions(&stat)) //nolint:errcheck // it worked a moment ago
	}
	return work(dir, path.Base(name))
}

func permissions(stat *unix.Stat_t) uint32 { return uint32(stat.Mode) & 0o7777 } //nolint:unconvert // narrower on macOS

func setFolderMode(parent nofollow.Dir, name string, c checkpoint.Change) error {
	dir, err := parent.Enter(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	var stat unix.Stat_t
	if err := dir.Stat(".", &stat); err != nil {
		return err
	}
	return dir.Chmod(permissions(&stat)&^0o777 | uint32(c.Old.Mode))
}

func (w *writer) remove(dir nofollow.Dir, name string, c checkpoint.Change) error {
	if c.New.Kind != checkpoint.Folder {
		return w.vacate(dir, name, c)
	}
	_ = dir.Rmdir(name) // it stays for what no checkpoint holds
	return nil
}

func (w *writer) makeFolder(dir nofollow.Dir, name string, c checkpoint.Change) error {
	var stat unix.Stat_t
	if dir.Stat(name, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return nil
	}
	if err := w.vacate(dir, name, c); err != nil {
		return err
	}
	return dir.Mkdir(name)
}

func (w *writer) put(dir nofollow.Dir, name string, c checkpoint.Change) error {
	if err := w.store.Copy(io.Discard, c.Old); err != nil {
		return err
	}
	if !c.New.Kind.Held() && has(dir, name, c.Old) {
		return nil
	}
	if err := w.vacate(dir, name, c); err != nil {
		return err
	}
	if c.Old.Kind == checkpoint.Link {
		target, err := w.store.Bytes(c.Old)
		if err != nil {
			return err
		}
		return dir.Symlink(string(target), name)
	}
	return create(dir, name, c.Old.Mode, func(file io.Writer) error { return w.store.Copy(file, c.Old) })
}

func create(dir nofollow.Dir, name string, mode uint16, write func(io.Writer) error) error {
	file, err := dir.Create(name)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Chmod(fs.FileMode(mode)), file.Close()); err != nil {
		_ = dir.Remove(name) // a part would pass for the file, and a lock would stop git
	}
	return err
}

// vacate frees a name. What had it is renamed, and only then compared with the
// checkpoint, so that a write up to that moment is seen. Unless it is held, it stays under the new name.
func (w *writer) vacate(dir nofollow.Dir, name string, c checkpoint.Change) error {
	const maxKept = 200
	aside := strings.ToValidUTF8(name[:min(len(name), maxKept)], "") + ".before-undo-" + strings.ToLower(rand.Text()[:6])
	held := c.New.Kind.Held() && w.store.Copy(io.Discard, c.New) == nil
	if err := dir.Rename(name, aside); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if held && has(dir, aside, c.New) {
		return dir.Remove(aside)
	}
	w.notes = append(w.notes, ui.OneLine(fmt.Sprintf("no checkpoint holds what was at %s, so it is now %s", c.Path, path.Join(path.Dir(c.Path), aside))))
	return nil
}

// has reports whether a name has an entry's content.
func has(dir nofollow.Dir, name string, entry checkpoint.Entry) bool {
	if entry.Kind == checkpoint.Link {
		target, err := dir.Readlink(name)
		id, _ := blobs.Sum(target)
		return err == nil && id == entry.ID
	}
	var stat unix.Stat_t
	file, err := dir.Read(name, &stat)
	if err != nil {
		return false
	}
	defer file.Close()
	if entry.Kind != checkpoint.File || stat.Size != entry.Size {
		return false
	}
	content, err := blobs.Split(io.LimitReader(file, entry.Size+1), blobs.Sum)
	return err == nil && content == entry.Content
}
