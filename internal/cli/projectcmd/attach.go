package projectcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

func attachCommand(app *app) *cobra.Command {
	targets := func(running sandbox.All) []launch.Target {
		here, _ := app.project() // an id works from any folder
		return launch.Targets(app.state, here, running)
	}
	return &cobra.Command{
		Use:   "attach [ID]",
		Short: "Return to a session that `run --detach` started",
		Long: `Return to a detached session, with its recent output. ` + session.DetachKey + ` or closing the
terminal detaches again. For a session that has ended, show its last output and
exit with its status.

ID is the start of the session's or its sandbox's id, or a worktree's name. It can
be left out when the project and its worktrees have one detached session.`,
		Example: "  agentbox run --detach -- claude\n  agentbox attach",
		GroupID: command.GroupSandbox,
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
			running, _ := sandbox.ListEverywhere(cmd.Context(), app.state)
			defer running.Close()
			for _, target := range targets(running) {
				ids = append(ids, cobra.CompletionWithDesc(target.ID, target.Summary()))
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			running, listErr := sandbox.ListEverywhere(cmd.Context(), app.state)
			defer running.Close()
			target, err := launch.Pick(targets(running), append(args, "")[0])
			if err != nil {
				return errors.Join(listErr, err)
			}
			target.Alone(running)
			return launch.Attach(cmd.Context(), app.Streams, app.state, target)
		},
	}
}
