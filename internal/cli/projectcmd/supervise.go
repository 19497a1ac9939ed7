package projectcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
)

func superviseCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:    launch.SuperviseCommand + " ROOT SOCKET BUILD",
		Short:  "Make and supervise one sandbox, for `agentbox run`",
		Hidden: true,
		Args:   cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := project.At(args[0], app.state)
			if err != nil {
				return err
			}
			return supervisor.Run(cmd.Context(), supervisor.Options{
				State: app.state, Project: p, Socket: sandbox.Socket(args[1]), Build: launch.BuildMode(args[2]), Ahead: launch.HeadStart(),
			})
		},
	}
}
