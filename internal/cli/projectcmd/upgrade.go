package projectcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func upgradeCommand(app *app) *cobra.Command {
	var force bool
	var depth uint
	cmd := &cobra.Command{
		Use:   "upgrade [PATH]",
		Short: "Bring the skeleton and the project to this agentbox's config version",
		Long: `Bring the skeleton, the project's managed files and its image to this agentbox's config version.

With a PATH, upgrade every project at or below it; each rebuilds its image at its next run.
local.yml and the mask files are kept, and a managed file that you edited is backed up.`,
		Example: "  agentbox upgrade\n  agentbox upgrade ~/code --depth 2",
		GroupID: command.GroupUpkeep,
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return app.setup().UpgradeAll(cmd.Context(), args[0], depth, force)
			}
			if cmd.Flags().Changed("depth") {
				return ui.UsageError{Err: errors.New("--depth needs a PATH, as in `agentbox upgrade . --depth 2`")}
			}
			return app.setup().Upgrade(cmd.Context(), ".", force)
		},
	}
	cmd.Flags().UintVar(&depth, "depth", 1, "how many folders deep to look for projects below PATH")
	cmd.Flags().BoolVar(&force, "force", false, "also replace files from a newer agentbox")
	return cmd
}
