package store

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
)

// swap replaces a plugin's folder by renames alone, so the folders themselves are its journal:
//
//	.staging/<id>/new      the files to come
//	.staging/<id>/backup   a copy of data/, from before they first ran
//	.staging/<id>/old      what was there; as long as this exists, the swap can and must be undone
//
// Removing the name old is the one step that commits it.
type swap struct {
	store        Store
	target, work string
}

func (s Store) swap(id string) swap { return swap{s, s.path(id), s.path(stagingDir, id)} }

func (s swap) at(names ...string) string { return filepath.Join(s.work, filepath.Join(names...)) }

func (s swap) data() string { return filepath.Join(s.target, tree.DataName) }

// stage writes all that takes room, and changes nothing that is in use.
func (s swap) stage(files tree.Tree, backUp bool) error {
	err := each(
		func() error { return os.MkdirAll(s.at("new"), 0o700) },
		func() error { return files.Write(s.at("new")) },
		func() error { return os.MkdirAll(s.data(), 0o700) },
	)
	if err == nil && backUp {
		if err = copyAll(s.data(), s.at("backup")); err != nil {
			err = fmt.Errorf("cannot copy %s, to restore if the new version fails: %w", s.data(), err)
		}
	}
	return err
}

// steps put the staged files in place. data/ itself moves, so a running plugin keeps its open files and sockets.
func (s swap) steps() []func() error {
	return []func() error{
		func() error { return os.Rename(s.target, s.at("old")) },
		func() error { return os.Rename(s.at("old", tree.DataName), s.at("new", tree.DataName)) },
		func() error { return os.Rename(s.at("new"), s.target) },
	}
}

func (s swap) commit() error {
	if err := os.Rename(s.at("old"), s.at("replaced")); err != nil {
		return err
	}
	_ = s.undo() // which has only leftovers to remove by now, and the next command tries again
	return nil
}

// undoSteps restore the old folder. They can start again after any of them, and need no free room.
func (s swap) undoSteps() []func() error {
	data := s.at("old", tree.DataName)
	return []func() error{
		func() error { return renameIfThere(s.target, s.at("failed")) },
		func() error {
			if exists(data) {
				return nil
			}
			// Data that the new files have not seen is best. There is no backup if they were not to be started.
			for _, kept := range []string{s.at("new", tree.DataName), s.at("backup"), s.at("failed", tree.DataName)} {
				if exists(kept) {
					return os.Rename(kept, data)
				}
			}
			return nil
		},
		func() error { return os.Rename(s.at("old"), s.target) },
	}
}

func (s swap) undo() error {
	if exists(s.at("old")) {
		if err := each(s.undoSteps()...); err != nil {
			return fmt.Errorf("cannot put %s back from %s: %w; nothing is lost, and the next command tries again", s.target, s.work, err)
		}
	}
	// These go only if they are empty, and so of no plugin.
	if !exists(filepath.Join(s.target, tree.ReceiptName)) {
		_ = syscall.Rmdir(s.data())
		_ = syscall.Rmdir(s.target)
	}
	if nofollow.RemoveTree(s.work) != nil {
		return s.store.discard(s.work)
	}
	return nil
}

// discard takes a folder away in one step, even if some of it cannot be removed.
func (s Store) discard(dir string) error {
	trash, err := s.newTrash()
	if err == nil {
		err = os.Rename(dir, filepath.Join(trash, "folder"))
	}
	s.emptyTrash()
	return err
}

func each(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// exists errs towards yes, so that a folder that cannot be examined is never taken for gone.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !nofollow.IsGone(err)
}

func renameIfThere(from, to string) error {
	if !exists(from) {
		return nil
	}
	return os.Rename(from, to)
}
