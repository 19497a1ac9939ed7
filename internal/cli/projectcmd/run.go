package projectcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/project"
)

func runCommand(app *app) *cobra.Command {
	var options launch.Options
	cmd := &cobra.Command{
		Use:   "run [flags] [--] [COMMAND...]",
		Short: "Run a shell, an agent or any command in the project's sandbox",
		Long: `Run a command in the project's sandbox, or a shell if there is no command.

It joins the project's newest running sandbox, or starts one, building the image
if its inputs changed. A sandbox is removed when its last session ends.`,
		Example: "  agentbox run\n  agentbox run -- claude\n  agentbox run --new -e DEBUG=1 -- make test\n  agentbox run --worktree fix-login --detach -- claude",
		GroupID: command.GroupStart,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Command = args
			err := launch.Run(cmd.Context(), app.Streams, app.state, options)
			if !errors.Is(err, project.ErrNotFound) || !app.Interactive() {
				return err
			}
			if err := app.setup().OfferInit(cmd.Context(), "."); err != nil {
				return err
			}
			return launch.Run(cmd.Context(), app.Streams, app.state, options)
		},
	}
	options.Bind(cmd.Flags())
	_ = cmd.RegisterFlagCompletionFunc("container", completeContainers(app))
	_ = cmd.RegisterFlagCompletionFunc("worktree", completeWorktrees(app))
	return cmd
}
