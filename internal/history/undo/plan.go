package undo

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Plan is what an undo would do. In each of its changes, Old is the state to return to.
type Plan struct {
	Target checkpoint.Checkpoint
	// Steps and Notes are for people: what will be done, and what will not.
	Steps, Notes []string

	paths []string
	// vetted reports whether the state to return to was ever there with no sandbox running.
	vetted func(checkpoint.Change) bool
	files  []checkpoint.Change
	repos  []repoPlan
}

// Plan compares the project with a checkpoint. With paths, which are relative to the project, it leaves git and all other files alone.
func (p *Project) Plan(ctx context.Context, target checkpoint.Checkpoint, paths []string) (*Plan, error) {
	now, err := p.survey(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range paths {
		if checkpoint.InGitFolder(name) {
			return nil, fmt.Errorf("%s is git's own; run `agentbox undo` with no path to restore a repository", ui.OneLine(name))
		}
		if name != "." && p.Store.At(target.Snapshot, name).Kind == checkpoint.Absent && p.Store.At(now.Snapshot, name).Kind == checkpoint.Absent {
			return nil, fmt.Errorf("%s is neither in checkpoint %d nor among the files that a checkpoint would hold now", ui.OneLine(name), target.ID)
		}
	}
	return p.plan(ctx, target, now.Snapshot, paths)
}

func (p *Project) plan(ctx context.Context, target checkpoint.Checkpoint, now checkpoint.Snapshot, paths []string) (*Plan, error) {
	diff, err := p.Store.Compare(target.Snapshot, now)
	if err != nil {
		return nil, err
	}
	log, err := p.Store.Log(ctx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Target: target, paths: paths}
	plan.vetted = func(c checkpoint.Change) bool {
		return !target.Unswept || slices.ContainsFunc(log, func(other checkpoint.Checkpoint) bool {
			return !other.Unswept && p.Store.At(other.Snapshot, c.Path) == c.Old
		})
	}
	left := map[string][]string{}
	for _, c := range diff.Changes {
		if !plan.covers(c.Path) && !plan.needs(c) {
			continue
		}
		if why, leave := plan.leaves(c); !leave {
			plan.add(c)
		} else if why != "" {
			left[why] = append(left[why], c.Path)
		}
	}
	for _, why := range []string{notHeld, newUnheld, newRepository, unvetted} {
		if names := left[why]; len(names) > 0 {
			plan.Notes = append(plan.Notes, why+": "+ui.List(names, ui.ListLength))
		}
	}
	if len(paths) > 0 {
		return plan, nil
	}
	if target.Outside != now.Outside && target.Outside != "" {
		plan.note("branches stay as they are, since the repository is no longer at %s", target.Outside)
	}
	for _, repo := range diff.Repos {
		rp := repoPlan{Repo: repo}
		if err := plan.addRepo(p.Store, &rp); err != nil {
			return nil, err
		}
		plan.repos = append(plan.repos, rp)
	}
	return plan, nil
}

func (plan *Plan) covers(name string) bool {
	return len(plan.paths) == 0 || slices.ContainsFunc(plan.paths, func(dir string) bool { return checkpoint.Within(dir, name) })
}

// needs is true for a missing folder above one of the paths.
func (plan *Plan) needs(c checkpoint.Change) bool {
	return c.Old.Kind == checkpoint.Folder && c.New.Kind != checkpoint.Folder &&
		slices.ContainsFunc(plan.paths, func(name string) bool { return checkpoint.Within(c.Path, name) })
}

// Why a change is not undone.
const (
	notHeld       = "cannot be restored, since the checkpoint left it out"
	newUnheld     = "new, but stays, since no checkpoint holds it"
	newRepository = "a new repository stays"
	unvetted      = "not restored, since a sandbox may have written it and git would follow it"
)

func (plan *Plan) leaves(c checkpoint.Change) (why string, leave bool) {
	isGit := path.Base(c.Path) == checkpoint.GitName
	switch old, now := c.Old.Kind, c.New.Kind; {
	case now == checkpoint.Masked:
		return "", true
	case isGit && now == checkpoint.Folder:
		return newRepository, true
	case isGit && old.Held() && !plan.vetted(c):
		return unvetted, true
	case old == checkpoint.TooLarge, old == checkpoint.Ignored && now == checkpoint.Absent:
		return notHeld, true
	case old == checkpoint.Absent && !now.Held():
		return newUnheld, true
	default:
		return "", old != checkpoint.Absent && !old.Held()
	}
}

func (plan *Plan) add(c checkpoint.Change) {
	plan.files = append(plan.files, c)
	switch c.Status() {
	case checkpoint.Added:
		plan.step("remove", ui.OneLine(c.Path))
	case checkpoint.Modified:
		plan.step("revert", ui.OneLine(c.Path))
	case checkpoint.Deleted:
		plan.step("restore", ui.OneLine(c.Path))
	}
}

func (plan *Plan) step(verb, what string) {
	plan.Steps = append(plan.Steps, fmt.Sprintf("%-8s %s", verb, what))
}
