package sweep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Accept puts an item back, and returns what to tell the user. Running sandboxes then leave it alone.
func (g *Guard) Accept(item Item) (notice string, err error) {
	notice = "put back " + ui.OneLine(item.Path)
	err = g.take(item, func(f Finding) error {
		current, err := g.read(f.Path)
		if err != nil && !nofollow.IsGone(err) {
			return fmt.Errorf("%w; move it away first", err)
		}
		if f.Settings != nil && err == nil && !current.IsLink() {
			return g.acceptSettings(f, current)
		}
		if err == nil && !f.Restored.is(current) && !f.New.is(current) && !g.isPlaceholder(f.Path, current) {
			backup, err := g.backUp(f.Path, current)
			if err != nil {
				return err
			}
			notice += "; it had changed since, and that version is in " + backup
		}
		if f.MovedTo != "" {
			return g.acceptMoved(f)
		}
		g.book.set(f.Path, f.New)
		return g.put(f.Path, f.New)
	})
	if err != nil {
		return "", fmt.Errorf("cannot put back %s: %w", ui.OneLine(item.Path), err)
	}
	return notice, nil
}

// Discard takes an item off the list, and deletes the stored content.
func (g *Guard) Discard(item Item) error { return g.take(item, func(Finding) error { return nil }) }

func (g *Guard) take(item Item, use func(Finding) error) error {
	return g.locked(func() error {
		i := slices.IndexFunc(g.book.Aside, item.finding.same)
		if i < 0 {
			return errors.New("it is no longer set aside")
		}
		if err := use(g.book.Aside[i]); err != nil {
			return err
		}
		g.book.Aside, g.book.changed = slices.Delete(g.book.Aside, i, i+1), true
		return nil
	})
}

// acceptSettings adds lines to the config as it is now. The baseline gains only what the user was shown.
func (g *Guard) acceptSettings(f Finding, current nofollow.File) error {
	if f.Restored.is(current) {
		if err := g.put(f.Path, f.New); err != nil {
			return err
		}
	} else if err := g.area(f.Path).Write(f.Path, withSettings(current, f.Settings)); err != nil {
		return err
	}
	base, err := g.book.file(g.book.Baseline[f.Path])
	if err != nil {
		return err
	}
	base.Mode = current.Mode
	approved, err := g.book.keep(withSettings(base, f.Settings))
	g.book.set(f.Path, approved)
	return err
}

func withSettings(config nofollow.File, settings []gitconfig.Entry) nofollow.File {
	return nofollow.File{Mode: config.Mode, Data: slices.Concat(config.Data, []byte("\n"), gitconfig.Render(settings))}
}

func (g *Guard) acceptMoved(f Finding) error {
	if err := g.area(f.Path).Rename(f.MovedTo, f.Path); err != nil {
		return err
	}
	info, err := os.Lstat(f.Path)
	if err == nil {
		g.book.set(f.Path, version{Stamp: statcache.OfInfo(info)})
	}
	return err
}

func (g *Guard) backUp(path string, file nofollow.File) (string, error) {
	backup := filepath.Join(g.backups, fmt.Sprintf("%.12s-%s", digestOf(file.Data), filepath.Base(path)))
	return backup, statefile.Write(backup, file.Data)
}
