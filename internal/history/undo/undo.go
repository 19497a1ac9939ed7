// Package undo returns a project to a checkpoint.
//
// It takes a checkpoint first, and removes nothing that this one does not hold.
// Every step can be repeated, so an undo that was killed is finished by the next.
package undo

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Project is a project with its checkpoints.
type Project struct {
	project.Project
	Store *checkpoint.Store

	streams ui.Streams
	state   state.Dir
	scope   checkpoint.Scope
}

// Open finds the project around dir, even if a sandbox emptied it.
func Open(ctx context.Context, streams ui.Streams, st state.Dir, dir string) (*Project, error) {
	found, err := checkpoint.FindProject(dir, st)
	if err != nil {
		return nil, err
	}
	// A checkpoint taken with no sandbox running counts as vetted, so nothing may be left of one that crashed.
	items, err := sweep.New(st, found).Recover(ctx)
	if len(items) > 0 {
		streams.Notice("%s", sweep.Summary(items))
	}
	return &Project{Project: found, Store: checkpoint.Open(st, found), streams: streams, state: st}, err
}

// Close releases the store.
func (p *Project) Close() { p.Store.Close() }

// survey stores the present state. A config that is gone or broken must not stand in the way of an undo.
func (p *Project) survey(ctx context.Context) (checkpoint.Survey, error) {
	if !p.scope.Thorough {
		config, _ := p.ReadConfig()
		p.scope = checkpoint.Scope{Thorough: true}
		p.scope.Masked, _ = mask.Dirs(config)
		patterns, err := secretfiles.Of(config)
		if err != nil {
			patterns, _ = secretfiles.Of(project.Config{})
		}
		p.scope.Hidden = sync.OnceValue(func() []string {
			hidden, _ := secretfiles.Exposed(ctx, p.state, p.Project, p.scope.Masked, patterns, nil)
			return hidden
		})
	}
	progress, done := checkpoint.ShowProgress(p.streams)
	defer done()
	p.scope.Progress = progress
	return p.Store.Survey(ctx, p.scope)
}

// Create takes a checkpoint.
func (p *Project) Create(ctx context.Context, note string) (c checkpoint.Checkpoint, err error) {
	err = p.Store.Locked(ctx, func() error {
		survey, err := p.survey(ctx)
		if err == nil {
			c, err = p.Store.Record(ctx, survey, checkpoint.Manual, note)
		}
		return err
	})
	return c, err
}

// ErrNoSandbox means that there is nothing to compare with.
var ErrNoSandbox = errors.New("this project has no checkpoint of a sandbox yet; `agentbox run` takes one")

// Changes returns the start of the current or last sandbox, and what changed during it.
func (p *Project) Changes(ctx context.Context) (checkpoint.Checkpoint, checkpoint.Diff, error) {
	spans, err := p.Store.Spans(ctx)
	if err != nil || len(spans) == 0 {
		return checkpoint.Checkpoint{}, checkpoint.Diff{}, cmp.Or(err, ErrNoSandbox)
	}
	diff, err := p.during(ctx, spans[0])
	return spans[0].Start, diff, err
}

// Since returns what changed from a checkpoint to the present.
func (p *Project) Since(ctx context.Context, c checkpoint.Checkpoint) (checkpoint.Diff, error) {
	return p.during(ctx, checkpoint.Span{Start: c})
}

func (p *Project) during(ctx context.Context, span checkpoint.Span) (checkpoint.Diff, error) {
	if span.End != nil {
		return p.Store.Compare(span.Start.Snapshot, span.End.Snapshot)
	}
	now, err := p.survey(ctx)
	if err != nil {
		return checkpoint.Diff{}, err
	}
	return p.Store.Compare(span.Start.Snapshot, now.Snapshot)
}

// Find returns the checkpoint with this id.
func (p *Project) Find(ctx context.Context, id int) (checkpoint.Checkpoint, error) {
	log, err := p.Store.Log(ctx)
	if err != nil {
		return checkpoint.Checkpoint{}, err
	}
	return log.Find(id)
}

// LastChanged returns the start of the last sandbox that changed anything.
func (p *Project) LastChanged(ctx context.Context) (start checkpoint.Checkpoint, found bool, err error) {
	spans, err := p.Store.Spans(ctx)
	if err != nil || len(spans) == 0 {
		return start, false, cmp.Or(err, ErrNoSandbox)
	}
	for _, span := range spans {
		diff, err := p.during(ctx, span)
		// An undo during a sandbox can empty its difference. The next one must not then go back further.
		if err != nil || !diff.Empty() || span.Undone {
			return span.Start, err == nil, err
		}
	}
	return start, false, nil
}
