package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
)

// Result is what an undo did.
type Result struct {
	// Before is the checkpoint of the state that it replaced.
	Before checkpoint.Checkpoint
	// Notes say what it moved aside or left out.
	Notes []string
}

// Apply carries a plan out, on the project as it is by now.
func (p *Project) Apply(ctx context.Context, plan *Plan) (result Result, err error) {
	finish, err := p.guard(ctx, plan.Target)
	if err != nil {
		return result, err
	}
	err = p.Store.Locked(ctx, func() (err error) {
		const attempts = 3
		for range attempts {
			if err = p.apply(ctx, plan, &result); !errors.Is(err, errMoved) {
				break
			}
		}
		return err
	})
	notes, sweepErr := finish()
	result.Notes = append(result.Notes, notes...)
	return result, errors.Join(err, sweepErr)
}

func (p *Project) apply(ctx context.Context, shown *Plan, result *Result) error {
	survey, err := p.surveyUnlocked(ctx, shown)
	if err != nil {
		return err
	}
	before, err := p.Store.Record(ctx, survey, checkpoint.BeforeUndo, fmt.Sprintf("before undo to %d", shown.Target.ID))
	if err != nil {
		return err
	}
	if result.Before.ID == 0 {
		result.Before = before
	}
	plan, err := p.plan(ctx, shown.Target, survey.Snapshot, shown.paths)
	if err != nil {
		return err
	}
	w := &writer{ctx: ctx, store: p.Store, root: p.Root}
	defer func() { result.Notes = slices.Concat(result.Notes, w.notes) }()
	restoreRepos := func(missing bool) (err error) {
		for _, repo := range plan.repos {
			if missing == (repo.New.Kind != checkpoint.Folder) {
				err = errors.Join(err, w.restoreRepo(repo, plan.Target.Outside))
			}
		}
		return err
	}
	// An editor refreshes the index as soon as files change, so git comes first, unless its folder needs a place.
	return errors.Join(restoreRepos(false), w.restoreFiles(plan.files), restoreRepos(true))
}

// surveyUnlocked first gives the user back the permissions that a sandbox took away, so that the survey can read those files.
func (p *Project) surveyUnlocked(ctx context.Context, plan *Plan) (survey checkpoint.Survey, err error) {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return survey, err
	}
	defer root.Close()
	tried := map[string]bool{}
	for opened := true; opened && err == nil; {
		if survey, err = p.survey(ctx); err != nil {
			break
		}
		opened = false
		err = p.Store.Walk(checkpoint.Between(plan.Target.Snapshot, survey.Snapshot), func(c checkpoint.Change) bool {
			for _, name := range []string{path.Dir(c.Path), c.Path} { // a folder that cannot be entered shows only in its entries
				if c.New.Kind != checkpoint.Unreadable || !c.Old.Kind.Held() || tried[name] || !plan.covers(c.Path) {
					continue
				}
				tried[name] = true
				if info, err := root.Lstat(name); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
					opened = root.Chmod(name, info.Mode()|toRead(info)) == nil || opened
				}
			}
			return c.Old.Kind == checkpoint.Folder && c.New.Kind == checkpoint.Folder
		})
	}
	return survey, err
}

func toRead(info fs.FileInfo) fs.FileMode {
	if info.IsDir() {
		return 0o500
	}
	return 0o400
}
