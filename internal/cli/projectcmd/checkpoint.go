package projectcmd

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
)

func checkpointCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "checkpoint",
		Short:   "List and take the checkpoints that undo returns to",
		Example: "  agentbox checkpoint list\n  agentbox checkpoint create -m 'tests pass'",
		GroupID: command.GroupSafety,
	}
	cmd.AddCommand(checkpointListCommand(app), checkpointCreateCommand(app))
	return cmd
}

func checkpointListCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's checkpoints, oldest first",
		Example: "  agentbox checkpoint list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, _, err := app.checkpoints(cmd.Context(), nil)
			if err != nil {
				return err
			}
			defer p.Close()
			log, err := p.Store.Log(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return app.JSON(append(checkpoint.Log{}, log...))
			case len(log) == 0:
				app.Notice("this project has no checkpoint yet; `agentbox run` takes one")
				return nil
			}
			var rows [][]string
			for _, c := range log {
				rows = append(rows, []string{strconv.Itoa(c.ID), checkpointTime(c), string(c.Reason), c.Note})
			}
			defer app.warnOfSkipped(log[len(log)-1])
			return app.Table([]string{"ID", "TIME", "REASON", "NOTE"}, rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func checkpointCreateCommand(app *app) *cobra.Command {
	var message string
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Take a checkpoint now, and print its id",
		Example: "  agentbox checkpoint create -m 'tests pass'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, _, err := app.checkpoints(cmd.Context(), nil)
			if err != nil {
				return err
			}
			defer p.Close()
			c, err := p.Create(cmd.Context(), message)
			if err != nil {
				return err
			}
			app.warnOfSkipped(c)
			fmt.Fprintln(app.Out, c.ID)
			return p.Store.Expire(cmd.Context(), time.Now())
		},
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "a note for the list")
	return cmd
}

func (a *app) warnOfSkipped(c checkpoint.Checkpoint) {
	if warning := c.Warning(); warning != "" {
		a.Notice("%s", warning)
	}
}
