package checkpoint

import (
	"path"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
)

// Diff is what changed between two snapshots.
type Diff struct {
	// Changes are all the differences outside git folders, parents first.
	Changes []Change
	// Repos are the old snapshot's git folders that differ.
	Repos []Repo
}

func folderOf(id blobs.ID) Entry { return Entry{Kind: Folder, Content: blobs.Content{ID: id}} }

// Between is the project's folder in two snapshots.
func Between(from, to Snapshot) Change {
	return Change{Old: folderOf(from.Files), New: folderOf(to.Files)}
}

// Compare returns the differences from one snapshot to another.
func (s *Store) Compare(from, to Snapshot) (d Diff, err error) {
	var gitDirs []Change
	if from.Files != to.Files {
		err = s.Walk(Between(from, to), func(c Change) bool {
			if path.Base(c.Path) == GitName && c.Old.Kind == Folder {
				gitDirs = append(gitDirs, c)
				return false
			}
			d.Changes = append(d.Changes, c)
			// Nothing is known of what an unheld folder had in it, so none of that is new.
			return (c.Old.Kind == Absent || c.Old.Kind.Held()) && c.New.Kind != Masked && path.Base(c.Path) != GitName
		})
	}
	for _, dir := range gitDirs {
		if err == nil {
			err = s.addRepo(&d, Repo{Change: dir})
		}
	}
	if err == nil && from.Outside != "" && from.Outside == to.Outside && from.Git != to.Git {
		err = s.addRepo(&d, Repo{Change: Change{from.Outside, folderOf(from.Git), folderOf(to.Git)}, Worktree: from.Worktree})
	}
	return d, err
}

// Status is what happened to a path.
type Status string

// The statuses. A change that users would not call one has none.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
)

func (k Kind) isFile() bool { return k == File || k == Link || k == TooLarge }

// Status leaves out what git would: ignored files, and folders that come and go.
func (c Change) Status() Status {
	gone := c.New.Kind == Absent || c.New.Kind == Folder
	switch {
	case c.Old.Kind == Folder && (c.New.Kind == Unreadable || c.New.Kind == Folder && c.New.Mode != c.Old.Mode):
		return Modified
	case c.Old.Kind.isFile() && gone:
		return Deleted
	case c.Old.Kind.isFile() && c.New.Kind != Masked:
		return Modified
	case c.New.Kind.isFile() && (c.Old.Kind == Absent || c.Old.Kind == Folder):
		return Added
	}
	return ""
}

// Files returns the changes that have a status.
func (d Diff) Files() []Change {
	return slices.DeleteFunc(slices.Clone(d.Changes), func(c Change) bool { return c.Status() == "" })
}

// Empty reports whether no file and no branch changed.
func (d Diff) Empty() bool {
	return !slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Status() != "" }) && !slices.ContainsFunc(d.Repos, Repo.Changed)
}

// Only keeps the files at or below the paths, which are relative to the project. With no paths it keeps all.
func (d Diff) Only(paths []string) Diff {
	if len(paths) == 0 {
		return d
	}
	return Diff{Changes: slices.DeleteFunc(slices.Clone(d.Changes), func(c Change) bool {
		return !slices.ContainsFunc(paths, func(dir string) bool { return Within(dir, c.Path) })
	})}
}

// Within reports whether a relative path is dir or lies below it.
func Within(dir, name string) bool {
	return dir == "." || name == dir || len(name) > len(dir) && name[len(dir)] == '/' && name[:len(dir)] == dir
}

// At returns a snapshot's entry for a path in the project.
func (s *Store) At(snapshot Snapshot, name string) Entry {
	entry, _ := s.Lookup(folderOf(snapshot.Files), name)
	return entry
}
