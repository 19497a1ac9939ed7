// Package store keeps the installed plugins: a folder each, with its files, its receipt and its data.
// A change is whole or undone, even if the command is killed, and data/ survives both.
package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	stagingDir = ".staging"
	trashDir   = ".trash"
	// keptDir holds the receipts of uninstalled plugins, which say whose data and settings were left.
	keptDir = ".kept"
)

// ErrNotInstalled is the cause of the error for an id that no plugin has.
var ErrNotInstalled = errors.New("not installed")

// Store is the folder of plugins.
type Store struct{ dir string }

// Of returns the user's store. It creates nothing.
func Of(st state.Dir) Store { return Store{st.Path("providers")} }

func (s Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// Dir is the store's folder.
func (s Store) Dir() string { return s.dir }

// IDs names the installed plugins, and those in the middle of a change. It never waits.
func (s Store) IDs() []string {
	ids := slices.DeleteFunc(names(s.dir), func(id string) bool { return strings.HasPrefix(id, ".") || !s.isInstalled(id) })
	ids = append(ids, names(s.path(stagingDir))...)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// isInstalled is false for the data that an uninstall has left.
func (s Store) isInstalled(id string) bool {
	return exists(s.path(id, tree.ReceiptName)) || exists(s.path(id, manifest.FileName))
}

// List loads every plugin. One that is broken has its Err.
func (s Store) List(ctx context.Context) (plugins []Plugin, err error) {
	if !exists(s.dir) {
		return nil, nil
	}
	err = s.reading(ctx, func() error {
		for _, id := range s.IDs() {
			plugins = append(plugins, s.load(id))
		}
		return nil
	})
	return plugins, err
}

// Load reads a plugin's receipt and manifest. If it is installed but broken, the error is its Err.
func (s Store) Load(ctx context.Context, id string) (p Plugin, err error) {
	p = Plugin{ID: id, Err: NotInstalled(id)}
	if exists(s.dir) {
		err = s.reading(ctx, func() error {
			if slices.Contains(s.IDs(), id) {
				p = s.load(id)
			}
			return nil
		})
	}
	if err != nil {
		p.Err = err
	}
	return p, p.Err
}

// NotInstalled is the error for an id that no plugin has.
func NotInstalled(id string) error {
	return &provider.Error{
		Code: provider.CodeNoProvider, Message: fmt.Sprintf("no plugin %q is installed", id), Suggestion: "`agentbox provider list` shows the providers", Cause: ErrNotInstalled,
	}
}
