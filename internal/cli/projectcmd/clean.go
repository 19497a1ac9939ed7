package projectcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/upkeep/setup"
)

func cleanCommand(app *app) *cobra.Command {
	var options setup.CleanOptions
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove the project's sandbox files, masks and caches",
		Long: `List and remove the project's .agentbox folder, masks and caches, stopping its sandboxes first.

Your own files in .agentbox are backed up. The sandbox's home, with the agents'
history, and the data of services stay unless --volumes is given.`,
		Example: "  agentbox clean\n  agentbox clean --volumes --yes",
		GroupID: command.GroupUpkeep,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.setup().Clean(cmd.Context(), ".", options) },
	}
	cmd.Flags().BoolVarP(&options.Yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&options.Volumes, "volumes", false, "also remove the sandbox's home and the data of services")
	return cmd
}
