// Package projectcmd holds the commands for a project, its sandboxes and its agents.
package projectcmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/history/undo"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/upkeep/setup"
)

// AddTo gives the root these commands.
func AddTo(root *cobra.Command, streams ui.Streams, st state.Dir) {
	a := &app{Streams: streams, state: st}
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) { a.recoverFromCrash(cmd) }
	root.AddCommand(
		initCommand(a), runCommand(a), superviseCommand(a), recoverCommand(a), restoreTerminalCommand(a),
		agentCommand(a), attachCommand(a), inspectCommand(a), psCommand(a), stopCommand(a), worktreeCommand(a),
		netCommand(a), trustCommand(a),
		cleanCommand(a), doctorCommand(a), pruneCommand(a), upgradeCommand(a),
	)
	for _, cmd := range []*cobra.Command{acceptCommand(a), checkpointCommand(a), diffCommand(a), portCommand(a), undoCommand(a)} {
		root.AddCommand(a.withWorktreeFlag(cmd))
	}
}

// app is the outside world, as commands see it.
type app struct {
	ui.Streams
	state state.Dir
}

func (a *app) setup() setup.Workflow { return setup.Workflow{Streams: a.Streams, State: a.state} }

// project returns the project around the working directory.
func (a *app) project() (project.Project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return project.Project{}, err
	}
	return project.Find(dir, a.state)
}

// sandboxes connects to the sandboxes of the current project, or of every project.
func (a *app) sandboxes(ctx context.Context, everywhere bool) (sandbox.All, error) {
	if everywhere {
		return sandbox.ListEverywhere(ctx, a.state)
	}
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	return sandbox.List(ctx, a.state, p.ID)
}

func (a *app) worktrees() ([]worktree.Worktree, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	return worktree.List(a.state, p)
}

// checkpoints opens the project around the working directory, and makes paths relative to its root.
func (a *app) checkpoints(ctx context.Context, args []string) (p *undo.Project, paths []string, err error) {
	dir, err := os.Getwd()
	if err != nil {
		// The shell may be in a folder that a sandbox removed.
		if dir = os.Getenv("PWD"); !filepath.IsAbs(dir) {
			return nil, nil, fmt.Errorf("cannot tell the current folder: %w; change to the project", err)
		}
	}
	if p, err = undo.Open(ctx, a.Streams, a.state, dir); err != nil {
		return nil, nil, err
	}
	for _, arg := range args {
		full := filepath.Join(hostpath.RealPath(dir), arg)
		if filepath.IsAbs(arg) {
			if full = filepath.Clean(arg); !hostpath.Contains(p.Root, full) {
				full = hostpath.RealPath(full)
			}
		}
		if arg == "" || !hostpath.Contains(p.Root, full) {
			return nil, nil, ui.UsageError{Err: fmt.Errorf("%q is not in the project %s", arg, p.Root)}
		}
		name, _ := filepath.Rel(p.Root, full)
		paths = append(paths, name)
	}
	return p, paths, nil
}
