package programcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

func superviseSandboxCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    local.SuperviseCommand + " PROVIDER ID TASK",
		Short:  "Supervise one sandbox of a program",
		Hidden: true,
		Args:   cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			return providers.Supervise(cmd.Context(), a.state, a.Streams, args[0], args[1], local.Task(args[2]))
		},
	}
}
