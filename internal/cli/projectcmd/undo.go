package projectcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/history/undo"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func undoCommand(app *app) *cobra.Command {
	var to int
	var yes bool
	cmd := &cobra.Command{
		Use:   "undo [PATH...]",
		Short: "Return the project to how it was before the last sandbox that changed it",
		Long: "Shows what would change, which may include your own edits since then, and asks. It takes a checkpoint first,\n" +
			"so an undo can be undone. With paths, it restores only those files, and leaves git's branches and index alone.",
		Example: "  agentbox undo --yes src/main.go\n  agentbox undo\n  agentbox undo --to 2",
		GroupID: command.GroupSafety,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			p, paths, err := app.checkpoints(ctx, args)
			if err != nil {
				return err
			}
			defer p.Close()
			var target checkpoint.Checkpoint
			found := true
			if cmd.Flags().Changed("to") {
				target, err = p.Find(ctx, to)
			} else {
				target, found, err = p.LastChanged(ctx)
			}
			if err != nil {
				return err
			} else if !found {
				app.Notice("nothing to undo: no sandbox has changed the project")
				return nil
			}
			plan, err := p.Plan(ctx, target, paths)
			if err != nil {
				return err
			}
			if proceed, err := app.confirmUndo(ctx, plan, yes); err != nil || !proceed {
				return err
			}
			return app.applyUndo(ctx, p, plan, repeatable(cmd))
		},
	}
	cmd.Flags().IntVar(&to, "to", 0, "return to the checkpoint with this `ID`")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	_ = cmd.RegisterFlagCompletionFunc("to", completeCheckpoints(app))
	return cmd
}

func (a *app) confirmUndo(ctx context.Context, plan *undo.Plan, yes bool) (bool, error) {
	target := fmt.Sprintf("checkpoint %d (%s, %s)", plan.Target.ID, plan.Target.Reason, checkpointTime(plan.Target))
	if len(plan.Steps) == 0 {
		a.Notice("nothing to undo: no file or branch needs to change for %s; `agentbox checkpoint list` shows others", target)
	} else {
		// The question is on stderr, so a redirected stdout must not take away what it is about.
		fmt.Fprintf(a.Err, "Returning to %s undoes these changes, which may include your own:\n", target)
	}
	for _, step := range plan.Steps {
		fmt.Fprintln(a.Err, "  "+step)
	}
	for _, note := range plan.Notes {
		a.Notice("%s", note)
	}
	if yes || len(plan.Steps) == 0 {
		return len(plan.Steps) > 0, nil
	}
	yes, err := a.Confirm(ctx, "Undo "+ui.Count(len(plan.Steps), "change")+"?", false)
	if errors.Is(err, ui.ErrNoTerminal) {
		return false, fmt.Errorf("nothing was changed, since %w; add --yes", err)
	} else if err == nil && !yes {
		err = errors.New("nothing was changed")
	}
	return yes, err
}

func (a *app) applyUndo(ctx context.Context, p *undo.Project, plan *undo.Plan, again string) error {
	result, err := p.Apply(ctx, plan)
	for _, note := range result.Notes {
		a.Notice("%s", note)
	}
	switch {
	case err == nil:
		a.Notice("back at checkpoint %d; `%s --to %d` reverses this", plan.Target.ID, again, result.Before.ID)
	case result.Before.ID != 0:
		defer a.Notice("the undo is not complete; run it again to finish it, or reverse it with `%s --to %d`", again, result.Before.ID)
		return ui.ExitStatus(a.Report(err))
	}
	return err
}
