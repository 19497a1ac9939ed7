package projectcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
)

func stopCommand(app *app) *cobra.Command {
	var everywhere bool
	cmd := &cobra.Command{
		Use:               "stop [ID...]",
		Short:             "Stop the project's sandboxes, or those named by a prefix of their name or id",
		Example:           "  agentbox stop\n  agentbox stop --all",
		GroupID:           command.GroupSandbox,
		ValidArgsFunction: completeContainers(app),
		RunE: func(cmd *cobra.Command, prefixes []string) error {
			all, listErr := app.sandboxes(cmd.Context(), everywhere || len(prefixes) > 0)
			defer all.Close()
			chosen := all
			if len(prefixes) > 0 {
				chosen = nil
				for _, prefix := range prefixes {
					box, err := all.Pick(prefix)
					if err != nil {
						return errors.Join(listErr, err)
					}
					chosen = append(chosen, box)
				}
			}
			if len(chosen.Live()) == 0 && listErr == nil {
				app.Notice("no sandbox is running")
			}
			if err := chosen.Stop(cmd.Context()); err != nil {
				return errors.Join(listErr, err)
			}
			for _, box := range chosen.Live() {
				fmt.Fprintln(app.Out, box.Name)
			}
			return listErr
		},
	}
	cmd.Flags().BoolVar(&everywhere, "all", false, "stop the sandboxes of every project")
	return cmd
}
