package projectcmd

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/history/undo"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func diffCommand(app *app) *cobra.Command {
	var stat, asJSON bool
	var since int
	cmd := &cobra.Command{
		Use:     "diff [PATH...]",
		Short:   "Show what changed during the current or last sandbox",
		Example: "  agentbox diff\n  agentbox diff --stat\n  agentbox diff --since 1 src",
		GroupID: command.GroupSafety,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			p, paths, err := app.checkpoints(ctx, args)
			if err != nil {
				return err
			}
			defer p.Close()
			var start checkpoint.Checkpoint
			var diff checkpoint.Diff
			if !cmd.Flags().Changed("since") {
				start, diff, err = p.Changes(ctx)
			} else if start, err = p.Find(ctx, since); err == nil {
				diff, err = p.Since(ctx, start)
			}
			if err != nil {
				return err
			}
			whole := diff
			if diff = diff.Only(paths); diff.Empty() && !whole.Empty() && !asJSON {
				app.Notice("no changes in %s; elsewhere, %s", ui.List(paths, len(paths)), whole.Summary())
				return nil
			}
			if stat || asJSON {
				return app.printStat(p, start, diff, asJSON)
			}
			return app.printPatch(p, start, diff)
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files, without their lines")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list the files as JSON")
	cmd.Flags().IntVar(&since, "since", 0, "compare the checkpoint with this `ID` and the project as it is now")
	_ = cmd.RegisterFlagCompletionFunc("since", completeCheckpoints(app))
	return cmd
}

func (a *app) printPatch(p *undo.Project, start checkpoint.Checkpoint, diff checkpoint.Diff) error {
	colour := ui.IsTerminal(a.Out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	for _, change := range diff.Files() {
		file, err := p.Describe(change)
		if err == nil {
			err = file.WritePatch(a.Out, colour)
		}
		if err != nil {
			return err
		}
	}
	for _, event := range diff.Events() {
		a.Notice("%s", event)
	}
	if diff.Empty() {
		a.Notice("no changes from checkpoint %d (%s)", start.ID, checkpointTime(start))
	}
	return nil
}

func (a *app) printStat(p *undo.Project, start checkpoint.Checkpoint, diff checkpoint.Diff, asJSON bool) error {
	files, rows := []undo.FileDiff{}, [][]string{}
	for _, change := range diff.Files() {
		file, err := p.Describe(change)
		if err != nil {
			return err
		}
		rows = append(rows, []string{string(file.Status), file.Stat(), file.Path})
		files = append(files, file)
	}
	if asJSON {
		return a.JSON(map[string]any{"checkpoint": start.ID, "files": files, "git": append([]string{}, diff.Events()...)})
	} else if diff.Empty() {
		return a.printPatch(p, start, diff)
	}
	for _, event := range diff.Events() {
		rows = append(rows, []string{"git", "", event})
	}
	if err := a.Table([]string{"CHANGE", "LINES", "PATH"}, rows); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.Out, diff.Summary())
	return err
}
