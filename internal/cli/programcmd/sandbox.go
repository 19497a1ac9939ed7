package programcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func sandboxCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sandbox",
		Short:   "Make and use throwaway sandboxes, with no project in them",
		Example: "  id=$(agentbox sandbox create)\n  agentbox sandbox exec $id -- python3 -V\n  agentbox sandbox kill $id",
		GroupID: command.GroupProgram,
	}
	a.out = programFlags(cmd)
	a.bindProvider(cmd)
	cmd.AddCommand(
		a.createCommand(), a.listCommand(), a.infoCommand(), a.killCommand(), a.execCommand(), a.connectCommand(),
		a.uploadCommand(), a.downloadCommand(), a.filesCommand(), a.processCommand(), a.systemCommand(),
		a.capabilitiesCommand(), a.timeoutCommand(), a.pauseCommand(), a.resumeCommand(), a.urlCommand(), a.commandCommand(),
	)
	return cmd
}

// withSandbox finds a program's sandbox by its id, or else a project's by the start of its name or id.
func (a *app) withSandbox(ctx context.Context, board *providers.Switchboard, id string, use func(provider.Sandbox) error) error {
	opened, id, err := board.Route(ctx, a.choice, id)
	if err != nil {
		return err
	}
	box, err := opened.Connect(ctx, id)
	if provider.Is(err, provider.CodeNoSandbox) && opened.ID == providers.Docker {
		// What the guards have to say is shown even under --quiet.
		if project, joinErr := supervised.JoinProject(ctx, a.state, id, a.Streams); !provider.Is(joinErr, provider.CodeNoSandbox) {
			box, err = project, joinErr
		}
	}
	if err != nil {
		return err
	}
	defer box.Close()
	if err = use(box); ctx.Err() != nil && wire.IsLost(err) { // Ctrl-C cut the call off
		return ctx.Err()
	}
	return err
}

// onSandbox completes a command whose first argument is a sandbox. run gets the others.
func (a *app) onSandbox(cmd *cobra.Command, run func(ctx context.Context, box provider.Sandbox, args []string) error) *cobra.Command {
	cmd.ValidArgsFunction = a.completeSandboxes
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withProviders(func(board *providers.Switchboard) error {
			return a.withSandbox(cmd.Context(), board, args[0], func(box provider.Sandbox) error { return run(cmd.Context(), box, args[1:]) })
		})
	}
	return cmd
}

func (a *app) completeSandboxes(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return supervised.IDs(a.state), cobra.ShellCompDirectiveNoFileComp
}

// projectRecords describes the projects' running sandboxes.
func (a *app) projectRecords(ctx context.Context) (records []provider.Record, err error) {
	all, err := sandbox.ListEverywhere(ctx, a.state)
	for _, box := range all.Live() {
		records = append(records, supervised.RecordOf(box.Info))
	}
	all.Close()
	return records, err
}
