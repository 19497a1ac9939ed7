package projectcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/upkeep/setup"
)

func pruneCommand(app *app) *cobra.Command {
	var options setup.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove what deleted projects left behind, and unused images",
		Long: `List and remove the volumes, containers, networks and state of projects whose folder is gone,
and the images that you built and no project uses. A project that was moved counts as gone.

A project on a disk that is not mounted is named and kept.`,
		Example: "  agentbox prune\n  agentbox prune --yes --json",
		GroupID: command.GroupUpkeep,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.setup().Prune(cmd.Context(), options) },
	}
	cmd.Flags().BoolVarP(&options.Yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&options.JSON, "json", false, "print JSON; without --yes, remove nothing")
	cmd.Flags().BoolVar(&options.All, "all", false, "also remove missing projects that may be on an unmounted disk or another machine")
	return cmd
}
