package projectcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
)

func netCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "net",
		Short:   "Show and change which hosts a sandbox may reach",
		Example: "  agentbox net log -f\n  agentbox net allow docs.example.com",
		GroupID: command.GroupSafety,
	}
	cmd.AddCommand(netAllowCommand(app), netDenyCommand(app), netForgetCommand(app), netListCommand(app), netLogCommand(app))
	return cmd
}
