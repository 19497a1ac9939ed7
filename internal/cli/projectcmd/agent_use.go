package projectcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/install/installer"
	"github.com/agentbox-cli/agentbox/internal/install/store"
)

func agentUseCommand(app *app) *cobra.Command {
	agents := store.New(app.state)
	cmd := &cobra.Command{
		Use:     "use NAME VERSION",
		Short:   "Switch an agent to a version, downloading it if needed",
		Long:    "Switch an agent to a version, downloading it if needed. The next launch uses it, also in a running sandbox.",
		Example: "  agentbox agent use claude 2.0.67",
		Args:    cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
			switch len(typed) {
			case 0:
				return programNames(app), cobra.ShellCompDirectiveNoFileComp
			case 1:
				ctx, cancel := context.WithTimeout(cmd.Context(), command.CompletionTimeout)
				defer cancel()
				if programs, err := pickPrograms(app, typed[0]); err == nil {
					versions, _ := installer.Versions(ctx, agents, programs[0]) // offline, the installed ones
					return versions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
				}
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			programs, err := pickPrograms(app, args[0])
			if err != nil {
				return err
			}
			return agents.Select(cmd.Context(), app.Streams, programs[0], args[1])
		},
	}
	bindArch(cmd, &agents)
	return cmd
}
