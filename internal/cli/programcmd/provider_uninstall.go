package programcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/installer"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

func (p providerApp) uninstallCommand() *cobra.Command {
	var consent installer.Installer
	var purge bool
	cmd := &cobra.Command{
		Use:               "uninstall ID",
		Short:             "Remove a plugin, and keep its data and settings",
		Example:           "  agentbox provider uninstall fly\n  agentbox provider uninstall fly --purge --yes",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completePlugins,
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := p.installer(consent).Uninstall(cmd.Context(), args[0], purge)
			if err != nil {
				return err
			}
			if done.DefaultReset && !p.out.JSON {
				p.Notice("the default provider is %s again", providers.Docker)
			}
			if purge {
				return p.done(done, "uninstalled %s, and deleted its data and settings", done.ID)
			}
			return p.done(done, "uninstalled %s; its data and settings stay until you add --purge", done.ID)
		},
	}
	cmd.Flags().BoolVar(&purge, "purge", false, "also delete its data and settings")
	cmd.Flags().BoolVarP(&consent.Yes, "yes", "y", false, "remove it without asking")
	return cmd
}
