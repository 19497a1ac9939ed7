package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// Slot is what the store holds under an id. A change is refused if that is no longer what the user was shown.
type Slot struct {
	ID                 string
	Installed, HasData bool
	// Receipt is that of the plugin which is, or last was, installed. It is empty if that is unknown.
	Receipt Receipt
}

// Slot looks at an id.
func (s Store) Slot(ctx context.Context, id string) (slot Slot, err error) {
	if !manifest.ValidID(id) {
		return slot, NotInstalled(id)
	} else if !exists(s.dir) {
		return Slot{ID: id}, nil
	}
	err = s.reading(ctx, func() error {
		slot = s.slot(id)
		return nil
	})
	return slot, err
}

func (s Store) slot(id string) Slot {
	data, _ := os.ReadDir(s.path(id, tree.DataName)) // it may be missing
	slot, file := Slot{ID: id, Installed: slices.Contains(s.IDs(), id), HasData: len(data) > 0}, s.keptReceipt(id)
	if slot.Installed {
		file = s.path(id, tree.ReceiptName)
	}
	slot.Receipt, _ = readReceipt(file, id) // a broken plugin can still be replaced
	return slot
}

func (s Store) keptReceipt(id string) string { return s.path(keptDir, id+".json") }

// changing runs change if the slot is still as it was seen.
func (s Store) changing(ctx context.Context, seen Slot, change func(swap) error) error {
	return cannotChange(s.writing(ctx, func() error {
		if now := s.slot(seen.ID); now.Installed != seen.Installed || !reflect.DeepEqual(now.Receipt, seen.Receipt) {
			return &provider.Error{Code: provider.CodeConflict, Message: "another command has just changed the plugin " + seen.ID, Suggestion: "run this one again"}
		}
		swap := s.swap(seen.ID)
		err := change(swap)
		if err != nil {
			if failed := swap.undo(); failed != nil {
				return provider.WithCode(provider.CodeInstall, failed)
			}
		}
		return err
	}))
}

// Release is a plugin to put in the store.
type Release struct {
	// Files is empty for a link.
	Files   tree.Tree
	Receipt Receipt
	// Try starts it in its place. An error restores the old files and data/. It may be nil.
	Try func(Plugin) error
	// BeforeCommit is for what must be done by the time that others can use it. An error undoes the change.
	BeforeCommit func() error
}

// Put installs a release over whatever the slot holds, and keeps data/.
func (s Store) Put(ctx context.Context, seen Slot, r Release) error {
	receipt, err := r.Receipt.encode()
	if err != nil {
		return err
	}
	files := tree.Tree{tree.ReceiptName: {Content: receipt}}
	maps.Copy(files, r.Files)
	return s.changing(ctx, seen, func(swap swap) error {
		return each(
			func() error { return swap.stage(files, r.Try != nil) },
			ctx.Err,
			func() error { return each(swap.steps()...) },
			func() error {
				if r.Try == nil {
					return nil
				}
				p := s.load(seen.ID)
				p.locked = true
				return r.Try(p)
			},
			r.BeforeCommit,
			func() error { return removeIfThere(s.keptReceipt(seen.ID)) },
			swap.commit,
		)
	})
}

// Remove takes a plugin's files away, and keeps its data/. beforeCommit is as in a Release.
func (s Store) Remove(ctx context.Context, seen Slot, beforeCommit func() error) error {
	return s.changing(ctx, seen, func(swap swap) error {
		return each(
			func() error { return swap.stage(nil, false) },
			func() error { return s.keep(seen) },
			func() error { return each(swap.steps()...) },
			beforeCommit,
			swap.commit,
		)
	})
}

func (s Store) keep(slot Slot) error {
	receipt, err := slot.Receipt.encode()
	if err := errors.Join(err, os.MkdirAll(s.path(keptDir), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(s.keptReceipt(slot.ID), receipt, 0o600, renameio.WithTempDir(s.path(stagingDir, slot.ID)))
}

// Purge is Remove with data/ too, also for a plugin that is uninstalled already.
func (s Store) Purge(ctx context.Context, seen Slot, beforeCommit func() error) error {
	return s.changing(ctx, seen, func(swap swap) error {
		err := each(beforeCommit, func() error { return removeIfThere(s.keptReceipt(seen.ID)) })
		if err == nil && exists(swap.target) {
			err = s.discard(swap.target)
		}
		return err
	})
}

func removeIfThere(file string) error {
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
