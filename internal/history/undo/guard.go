package undo

import (
	"context"
	"errors"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
)

// guard treats the content of a checkpoint from the middle of a sandbox as a sandbox's writing, which is swept.
func (p *Project) guard(ctx context.Context, target checkpoint.Checkpoint) (finish func() ([]string, error), err error) {
	if !target.Unswept {
		return func() ([]string, error) { return nil, nil }, nil
	}
	agents, err := agent.Load(p.state)
	if err != nil {
		return nil, err
	}
	box := sweep.Sandbox{Plan: func() (gitconfig.Links, []remount.Mount, error) {
		user, err := gitconfig.ReadUser(ctx, p.state.Project(p.ID), p.Root)
		return user.Links, nil, err
	}}
	for _, definition := range agents {
		box.AgentFiles = append(box.AgentFiles, definition.ProjectFiles...)
	}
	box.Masked = p.Store.Masked()
	if box.Tree, err = tree.Open(p.Root, "", box.Masked); err != nil {
		return nil, err
	}
	guard := sweep.New(p.state, p.Project)
	if _, err := guard.Begin(ctx, box); err != nil {
		return nil, err
	}
	return func() (notes []string, err error) {
		_, err = box.Tree.Refresh()
		err = errors.Join(err, guard.End(context.WithoutCancel(ctx)))
		items, newsErr := guard.News(0)
		if len(items) > 0 {
			notes = append(notes, sweep.Summary(items))
		}
		return notes, errors.Join(err, newsErr)
	}, nil
}
