// Package provenance knows which commits no sandbox made. A sandbox can forge
// refs, reflogs and objects, so the record is kept outside the repository: what
// appears while no sandbox runs is the host's, and all else is a sandbox's.
package provenance

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	maxTips = 5000
	maxMade = 100_000
)

// History is the record that a project and its worktrees share, as one of them uses it.
type History struct {
	State state.ProjectDir
	Root  string
	id    string
}

// Of returns a project's history.
func Of(st state.Dir, p project.Project) History {
	return History{State: st.Project(p.Main().ID), Root: p.Root, id: p.ID}
}

type record struct {
	// Seen are the commits that refs pointed to at the last look.
	Seen []hostgit.ObjectID
	// Trusted are commits that refs came to point to while no sandbox ran, newest first.
	Trusted []hostgit.ObjectID
	// Made are commits that appeared while one did.
	Made []hostgit.ObjectID
}

func (h History) file(name string) string { return h.State.Path("guard", name) }

// unsettled holds a file for each project whose sandboxes may have made commits that are not recorded yet.
func (h History) unsettled() string { return h.file("unsettled") }

func (h History) locked(work func() error) error {
	if err := os.MkdirAll(h.unsettled(), 0o700); err != nil {
		return err
	}
	return statefile.Locked(h.file("commits.lock"), work)
}

// NoteHost credits what is new to the host, unless a sandbox may have made it. Call it before the project's first sandbox starts.
func (h History) NoteHost(ctx context.Context) error {
	return h.locked(func() error {
		others, err := os.ReadDir(h.unsettled())
		if err := errors.Join(err, os.WriteFile(filepath.Join(h.unsettled(), h.id), nil, 0o600)); err != nil {
			return err
		}
		if len(others) > 0 {
			return h.creditSandbox(ctx)
		}
		return h.note(ctx, func(r *record, fresh []hostgit.ObjectID) error {
			r.Trusted = newestFirst(fresh, r.Trusted, maxTips)
			return nil
		})
	})
}

// NoteSandbox credits what is new to the sandboxes. Call it after the project's last one ended.
// After a failure, NoteHost trusts nothing until this has been made up for.
func (h History) NoteSandbox(ctx context.Context) error {
	return h.locked(func() error {
		err := h.creditSandbox(ctx)
		if err == nil {
			_ = os.Remove(filepath.Join(h.unsettled(), h.id)) // one that stays only trusts less
		}
		return err
	})
}

func (h History) creditSandbox(ctx context.Context) error {
	return h.note(ctx, func(r *record, fresh []hostgit.ObjectID) error {
		var revisions []byte
		for _, id := range fresh {
			revisions = fmt.Appendf(revisions, "%s\n", id)
		}
		for _, id := range r.Seen {
			revisions = fmt.Appendf(revisions, "^%s\n", id)
		}
		made, err := h.revList(ctx, revisions, fmt.Sprint("--max-count=", maxMade), "--stdin")
		r.Made = newestFirst(made, r.Made, maxMade)
		return err
	})
}

// note calls credit with the tips that are new since the last look. While the refs are unchanged it runs no process.
func (h History) note(ctx context.Context, credit func(*record, []hostgit.ObjectID) error) error {
	repo, found := hostgit.Find(h.Root)
	if !found {
		return nil
	}
	stamp := refsStamp(repo)
	if last, _ := os.ReadFile(h.file("refs-stamp")); string(last) == stamp {
		return nil
	}
	tips, err := h.revList(ctx, nil, "--no-walk", "--single-worktree", "--all")
	if err != nil {
		return err
	}
	r := h.load()
	seen := setOf(r.Seen)
	if fresh := slices.DeleteFunc(slices.Clone(tips), func(id hostgit.ObjectID) bool { return seen[id] }); len(fresh) > 0 {
		if err := credit(&r, fresh); err != nil {
			return err
		}
		r.Seen = tips
		if err := statefile.WriteJSON(h.file("commits.json"), r); err != nil {
			return err
		}
	}
	return os.WriteFile(h.file("refs-stamp"), []byte(stamp), 0o600)
}

// load returns an empty record, which trusts nothing, in place of a missing or damaged one.
func (h History) load() (r record) {
	if statefile.ReadJSON(h.file("commits.json"), &r) != nil {
		return record{}
	}
	return r
}

func (h History) revList(ctx context.Context, input []byte, args ...string) (ids []hostgit.ObjectID, err error) {
	output, err := hostgit.Pipe(ctx, h.Root, input, append([]string{"rev-list", "--ignore-missing"}, args...)...)
	for id := range strings.FieldsSeq(string(output)) {
		ids = append(ids, hostgit.ObjectID(id))
	}
	return ids, err
}

// refsStamp changes when any ref does. Files count as well as folders, since a sandbox can write one in place.
func refsStamp(repo hostgit.Repo) string {
	hash := sha256.New()
	fmt.Fprintln(hash, statcache.Of(filepath.Join(repo.GitDir, "HEAD")))
	for _, name := range []string{"packed-refs", "reftable", "refs"} {
		_ = filepath.WalkDir(filepath.Join(repo.Common, name), func(path string, _ fs.DirEntry, _ error) error {
			fmt.Fprintln(hash, statcache.Of(path))
			return nil
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func newestFirst(fresh, old []hostgit.ObjectID, limit int) []hostgit.ObjectID {
	isFresh := setOf(fresh)
	all := slices.Concat(fresh, slices.DeleteFunc(old, func(id hostgit.ObjectID) bool { return isFresh[id] }))
	return all[:min(len(all), limit)]
}

func setOf(ids []hostgit.ObjectID) map[hostgit.ObjectID]bool {
	set := make(map[hostgit.ObjectID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
