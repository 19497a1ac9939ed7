package checkpoint

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
)

// BranchPrefix begins the name of each branch's ref.
const BranchPrefix = "refs/heads/"

// Repo is a git folder in two snapshots. Its path is absolute if it lies outside the project.
type Repo struct {
	Change
	// Worktree is the project's name among the repository's linked worktrees.
	Worktree string
	// Refs are the branches, tags and stash that differ, and HEAD.
	Refs []Ref
	// Damaged means that something is gone that git itself would not have removed.
	Damaged bool
	// Reftable means that refs differ in git's newer format, which is only compared as a whole.
	Reftable bool
}

// Ref is a ref's values: an object's name, "ref: " and another ref, or nothing.
type Ref struct {
	Name, Old, New string
	// Elsewhere is the other checkout that is on this branch.
	Elsewhere string
}

// Changed is false for git's housekeeping, and for the work of other checkouts on their own branches.
func (r Repo) Changed() bool {
	return r.Damaged || r.Reftable || slices.ContainsFunc(r.Refs, func(ref Ref) bool { return ref.Elsewhere == "" })
}

// Own is the path, in the git folder, of the checkout's own HEAD or index.
func (r Repo) Own(name string) string {
	if r.Worktree == "" {
		return name
	}
	return path.Join("worktrees", r.Worktree, name)
}

// addRepo adds a git folder and those of its submodules.
func (s *Store) addRepo(d *Diff, r Repo) error {
	before, err := s.Refs(r.Old, r.Own("HEAD"))
	if err != nil {
		return err
	}
	after, err := s.Refs(r.New, r.Own("HEAD"))
	if err != nil {
		return err
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	elsewhere, err := s.CheckedOutElsewhere(r)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if ref := (Ref{name, before[name], after[name], ""}); ref.Old != ref.New {
			if ref.New != "" {
				ref.Elsewhere = elsewhere[name]
			}
			r.Refs = append(r.Refs, ref)
		}
	}
	var submodules []Change
	var lostObject, newPack bool
	err = s.Walk(Change{Old: r.Old, New: r.New}, func(c Change) bool {
		lost := c.Old.Kind == File && c.New.Kind != File
		switch first, _, _ := strings.Cut(c.Path, "/"); {
		case first == "modules" || Within(r.Own("modules"), c.Path):
			if head, _ := s.Lookup(c.Old, "HEAD"); head.Kind == File {
				submodules = append(submodules, Change{path.Join(r.Path, c.Path), c.Old, c.New})
				return false
			}
		case first == "objects" && !Within("objects/info", c.Path):
			lostObject = lostObject || c.Old.Kind == File && c.New.Content != c.Old.Content
			newPack = newPack || c.Old.Kind == Absent && strings.HasSuffix(c.Path, ".pack")
		case first == "reftable":
			r.Reftable = true
		case c.Path == "config" || c.Path == r.Own("index") || c.Path == r.Own("commondir"):
			r.Damaged = r.Damaged || lost
		case c.Path == "refs":
			r.Damaged = r.Damaged || c.Old.Kind == Folder && c.New.Kind != Folder
		}
		return true
	})
	r.Damaged = r.Damaged || lostObject && !newPack || before["HEAD"] != "" && after["HEAD"] == ""
	d.Repos = append(d.Repos, r)
	for _, dir := range submodules {
		if err == nil {
			err = s.addRepo(d, Repo{Change: dir})
		}
	}
	return err
}

// maxRefsFile bounds what is read into memory of a file that a sandbox can write.
const maxRefsFile = 64 << 20

// Text returns a small file in a folder, without the line end. A missing file is empty.
func (s *Store) Text(folder Entry, name string) (string, error) {
	entry, err := s.Lookup(folder, name)
	if err != nil || entry.Size > maxRefsFile {
		return "", err
	}
	data, err := s.Bytes(entry)
	return strings.TrimSpace(string(data)), err
}

// Refs returns a git folder's branches, tags and stash, and as HEAD the file head.
func (s *Store) Refs(gitDir Entry, head string) (map[string]string, error) {
	refs := map[string]string{}
	counts := func(name string) bool {
		return name == path.Clean(name) && (strings.HasPrefix(name, BranchPrefix) || strings.HasPrefix(name, "refs/tags/") || name == "refs/stash")
	}
	packed, err := s.Text(gitDir, "packed-refs")
	if err != nil {
		return nil, err
	}
	for name, id := range hostgit.PackedRefs(packed) {
		if counts(name) {
			refs[name] = id
		}
	}
	loose, err := s.Lookup(gitDir, "refs")
	if err != nil {
		return nil, err
	}
	var files []Change
	err = s.Walk(Change{Path: "refs", New: loose}, func(c Change) bool {
		const maxRef = 4096
		if c.New.Kind == File && c.New.Size < maxRef && counts(c.Path) {
			files = append(files, c)
		}
		return c.Path != "refs/remotes"
	})
	for _, file := range files {
		data, readErr := s.Bytes(file.New)
		if readErr != nil {
			return nil, readErr
		}
		refs[file.Path] = strings.TrimSpace(string(data))
	}
	if err == nil {
		refs["HEAD"], err = s.Text(gitDir, head)
	}
	return refs, err
}

// CheckedOutElsewhere maps the branches that the repository's other checkouts are on, rebasing or bisecting, to their folders.
func (s *Store) CheckedOutElsewhere(r Repo) (map[string]string, error) {
	worktrees, err := s.Lookup(r.New, "worktrees")
	if err != nil {
		return nil, err
	}
	others, err := s.List(worktrees)
	others = slices.DeleteFunc(others, func(n Named) bool { return n.Name == r.Worktree })
	if config, _ := s.Text(r.New, "config"); r.Worktree != "" && !strings.Contains(config, "bare = true") {
		others = append(others, Named{path.Dir(r.Path), r.New})
	}
	branches := map[string]string{}
	for _, other := range others {
		where := other.Name
		if gitFile, _ := s.Text(other.Entry, "gitdir"); gitFile != "" {
			where = path.Dir(gitFile)
		}
		for _, file := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			text, readErr := s.Text(other.Entry, file)
			if readErr != nil {
				return nil, readErr
			}
			if text != "" {
				branches[BranchPrefix+strings.TrimPrefix(strings.TrimPrefix(text, "ref: "), BranchPrefix)] = where
			}
		}
	}
	return branches, err
}
