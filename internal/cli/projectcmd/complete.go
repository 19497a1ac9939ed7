package projectcmd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// completeContainers offers the project's running sandboxes. It asks their supervisors, not the engine.
func completeContainers(app *app) cobra.CompletionFunc {
	return func(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
		p, err := app.project()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), command.CompletionTimeout)
		defer cancel()
		running, _ := sandbox.List(ctx, app.state, p.ID) // those that answered
		defer running.Close()
		var names []string
		for _, box := range running {
			if !slices.Contains(typed, box.Name) {
				names = append(names, cobra.CompletionWithDesc(box.Name, "started "+box.Created.Local().Format("Mon 15:04")))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func completeWorktrees(app *app) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		all, _ := app.worktrees()
		for _, w := range all {
			if worktree.CheckName(w.Name) == nil {
				names = append(names, w.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func completeCheckpoints(app *app) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		dir, _ := os.Getwd()
		if p, err := checkpoint.FindProject(dir, app.state); err == nil {
			ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
			defer cancel()
			store := checkpoint.Open(app.state, p)
			defer store.Close()
			log, _ := store.Log(ctx)
			for _, c := range slices.Backward(log) {
				ids = append(ids, cobra.CompletionWithDesc(strconv.Itoa(c.ID), ui.OneLine(fmt.Sprintf("%s %s %s", checkpointTime(c), c.Reason, c.Note))))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
