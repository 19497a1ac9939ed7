package cli

import "github.com/spf13/cobra"

func init() { register(netCommand) }

func netCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "net",
		Short:   "Show and change which hosts a sandbox may reach",
		Example: "  agentbox net log -f\n  agentbox net allow docs.example.com",
		GroupID: groupSafety,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(netAllowCommand(app), netDenyCommand(app), netForgetCommand(app), netListCommand(app), netLogCommand(app))
	return cmd
}
