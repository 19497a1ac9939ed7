package projectcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/upkeep/doctor"
)

func doctorCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine and project, and say how to fix what is wrong",
		Long: `Check the engine, the project's config and image, file sharing, agents, proxy and certificate authorities.

It contacts only the engine and your proxy, and exits with 1 if a check fails.`,
		Example: "  agentbox doctor\n  agentbox doctor --json",
		GroupID: command.GroupUpkeep,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := doctor.Examine(cmd.Context(), app.state, ".")
			err := cmd.Context().Err()
			if err == nil && asJSON {
				err = app.JSON(report)
			} else if err == nil {
				for _, check := range report.Checks {
					fmt.Fprintf(app.Out, "%-8s %-13s %s\n", check.Status, check.Name, ui.OneLine(check.Detail))
					if check.Fix != "" {
						fmt.Fprintf(app.Out, "%22s fix: %s\n", "", ui.OneLine(check.Fix))
					}
				}
			}
			if err == nil && !report.OK {
				return ui.ExitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
