package undo

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// repoWriter restores one git folder. It writes the files itself, since git would follow a link, and cannot start in an emptied folder.
type repoWriter struct {
	*writer
	repoPlan
	dir nofollow.Dir
}

func (w *writer) restoreRepo(plan repoPlan, outside string) error {
	top, below := w.root, plan.Path
	if path.IsAbs(plan.Path) {
		top, below = outside, "."+strings.TrimPrefix(plan.Path, outside)
	}
	dir, err := nofollow.Open(top)
	if err != nil {
		return err
	}
	defer dir.Close()
	r := repoWriter{writer: w, repoPlan: plan}
	if plan.New.Kind != checkpoint.Folder {
		err = errors.Join(w.makeParents(dir, below), inFolderOf(dir, below, func(parent nofollow.Dir, name string) error {
			return w.makeFolder(parent, name, plan.Change)
		}))
	}
	if err == nil {
		r.dir, err = dir.Descend(below)
	}
	if err == nil {
		defer r.dir.Close()
		err = r.restore()
	}
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", ui.OneLine(plan.Path), err)
	}
	return nil
}

// restore writes HEAD last, which is what makes a folder a repository.
func (r repoWriter) restore() error {
	var changes []checkpoint.Change
	err := r.store.Walk(checkpoint.Change{Old: r.Old, New: r.New}, func(c checkpoint.Change) bool {
		wanted := c.Old.Kind.Held() && r.fillsIn(c)
		if wanted {
			changes = append(changes, c)
		}
		return wanted
	})
	for _, c := range changes {
		if err = cmp.Or(err, r.ctx.Err()); err == nil {
			err = r.fillIn(c)
		}
	}
	if err != nil {
		return err
	}
	if !r.keepsCheckout {
		for _, name := range checkpoint.StateFiles[1:] {
			if err := r.revert(r.Own(name)); err != nil {
				return err
			}
		}
	}
	if r.Reftable {
		if err := r.revert("reftable/tables.list"); err != nil {
			return err
		}
	}
	return r.restoreRefs()
}

// fillsIn reports whether a file of the checkpoint goes back if it is missing, and whether a folder may hold such files.
func (r repoWriter) fillsIn(c checkpoint.Change) bool {
	name := path.Base(c.Path)
	first, _, _ := strings.Cut(c.Path, "/")
	switch {
	case first == "objects" && !checkpoint.Within("objects/info", c.Path):
		return c.New.Kind != checkpoint.TooLarge || c.New.Size != c.Old.Size
	case c.Path == "reftable" || first == "reftable" && name != "tables.list":
		return r.Reftable
	case first == "refs" && !r.Damaged:
		return false
	case first == "refs":
		return c.Old.Kind == checkpoint.Folder && (c.New.Kind != checkpoint.File || c.Path == "refs") || checkpoint.Within("refs/remotes", c.Path) && c.New.Kind == checkpoint.Absent
	case name == "modules": // each submodule has a plan of its own
		return false
	case name == "rebase-merge" || name == "rebase-apply" || name == "BISECT_START":
		return false
	case path.Dir(c.Path) == path.Clean(r.Own("")) && slices.Contains(checkpoint.StateFiles, name), c.Path == "logs":
		return false // these are reverted under git's locks
	case c.Old.Kind == checkpoint.Folder:
		return r.Damaged || c.New.Kind == checkpoint.Folder
	}
	return c.New.Kind != checkpoint.File && (r.Damaged || strings.HasPrefix(name, "sharedindex."))
}

func (r repoWriter) fillIn(c checkpoint.Change) error {
	return inFolderOf(r.dir, c.Path, func(dir nofollow.Dir, name string) (err error) {
		shown := checkpoint.Change{Path: path.Join(r.Path, c.Path), New: c.New}
		if c.Old.Kind == checkpoint.Folder {
			return r.makeFolder(dir, name, shown)
		}
		write := func(file io.Writer) error { return r.store.Copy(file, c.Old) }
		if (name == "config" || name == "commondir") && !checkpoint.Within("refs", c.Path) {
			var data []byte
			if data, err = r.harmless(c); err != nil || data == nil {
				return err
			}
			write = func(file io.Writer) error { _, err := file.Write(data); return err }
		}
		temporary := "tmp_" + rand.Text() // git's own clean-up knows the prefix
		if err = create(dir, temporary, c.Old.Mode, write); err == nil {
			err = r.vacate(dir, name, shown)
		}
		if err != nil {
			_ = dir.Remove(temporary)
			return err
		}
		return dir.Rename(temporary, name)
	})
}

// harmless returns a config or commondir file without whatever would make git run a program or read another config.
func (r repoWriter) harmless(c checkpoint.Change) ([]byte, error) {
	data, err := r.store.Bytes(c.Old)
	if err != nil {
		return nil, err
	}
	if path.Base(c.Path) == "commondir" {
		if path.Dir(path.Dir(c.Path)) != "worktrees" || string(data) != "../..\n" {
			return nil, nil
		}
		return data, nil
	}
	entries, err := gitconfig.Parse(r.ctx, data)
	if err != nil {
		r.notes = append(r.notes, ui.OneLine(fmt.Sprintf("%s is not restored: %v", path.Join(r.Path, c.Path), err)))
		return nil, r.ctx.Err()
	}
	var dropped []string
	entries = slices.DeleteFunc(entries, func(entry gitconfig.Entry) bool {
		drop := entry.RunsProgram() && !r.namesCheckout(entry)
		if drop {
			dropped = append(dropped, entry.Key)
		}
		return drop
	})
	if len(dropped) == 0 {
		return data, nil
	}
	r.notes = append(r.notes, fmt.Sprintf("%s is restored without the settings that can run a program: %s",
		ui.OneLine(path.Join(r.Path, c.Path)), ui.List(dropped, ui.ListLength)))
	return append([]byte{}, gitconfig.Render(entries)...), nil
}

// namesCheckout allows a submodule's core.worktree, if that is a folder of the project.
func (r repoWriter) namesCheckout(entry gitconfig.Entry) bool {
	gitDir := r.Path
	if !path.IsAbs(gitDir) {
		gitDir = path.Join(r.root, gitDir)
	}
	checkout := path.Join(gitDir, entry.Value)
	return entry.Key == "core.worktree" && entry.Value == path.Clean(entry.Value) && !filepath.IsAbs(entry.Value) &&
		hostpath.Contains(r.root, checkout) && hostpath.RealPath(checkout) == checkout &&
		!strings.Contains(strings.ToLower(checkout[len(r.root):])+"/", "/.git/")
}
