package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

func worktreeCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "worktree",
		Short:   "List and remove the project's git worktrees",
		Long:    "List and remove the git worktrees that share the project's config.\n`agentbox run --worktree NAME` makes one.",
		Example: "  agentbox worktree list\n  agentbox worktree remove fix-login",
		GroupID: command.GroupSandbox,
	}
	cmd.AddCommand(worktreeListCommand(app), worktreeRemoveCommand(app))
	return cmd
}

type worktreeRow struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// Changes counts files and Ahead commits. They are left out when git cannot tell.
	Changes   *int `json:"changes,omitempty"`
	Ahead     *int `json:"ahead,omitempty"`
	Sandboxes int  `json:"sandboxes"`
	Missing   bool `json:"missing"`
}

func describeWorktree(ctx context.Context, app *app, w worktree.Worktree) (worktreeRow, error) {
	running, listErr := sandbox.List(ctx, app.state, w.Project.ID)
	defer running.Close()
	row := worktreeRow{Name: w.Name, Path: w.Project.Root, Branch: w.Repo.Branch(ctx), Sandboxes: len(running.Live()), Missing: w.Missing}
	work, err := w.Survey(ctx)
	if err == nil {
		row.Changes, row.Ahead = new(len(work.Files)), &work.Ahead
	}
	return row, errors.Join(listErr, err)
}

func worktreeListCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the worktrees, with their changed files and unmerged commits",
		Example: "  agentbox worktree list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, failures := app.worktrees()
			if failures != nil {
				return failures
			}
			rows, cells := []worktreeRow{}, [][]string{}
			for _, w := range all {
				row, err := describeWorktree(cmd.Context(), app, w)
				rows, failures = append(rows, row), errors.Join(failures, err)
				changes := cell(row.Changes, strconv.Itoa)
				if row.Missing {
					changes = "deleted"
				}
				ahead := cell(row.Ahead, strconv.Itoa)
				cells = append(cells, []string{row.Name, orDash(row.Branch), changes, ahead, fmt.Sprint(row.Sandboxes), row.Path})
			}
			if asJSON {
				return errors.Join(failures, app.JSON(rows))
			}
			return errors.Join(failures, app.Table([]string{"NAME", "BRANCH", "CHANGES", "AHEAD", "SANDBOXES", "PATH"}, cells))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func worktreeRemoveCommand(app *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "remove NAME...",
		Aliases: []string{"rm"},
		Short:   "Remove worktrees that hold no unsaved work",
		Long: `Remove worktrees. One with uncommitted or untracked files, secret files, or commits
on no branch needs --force. A branch with unmerged commits is always kept.`,
		Example:           "  agentbox worktree remove fix-login",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeWorktrees(app),
		RunE: func(cmd *cobra.Command, names []string) error {
			p, err := app.project()
			if err != nil {
				return err
			}
			for _, name := range names {
				err = errors.Join(err, app.setup().RemoveWorktree(cmd.Context(), p, name, force))
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "also drop unsaved work")
	return cmd
}
