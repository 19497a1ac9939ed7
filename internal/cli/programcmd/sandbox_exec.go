package programcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/execute"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func (a *app) execCommand() *cobra.Command {
	var options execute.Options
	cmd := &cobra.Command{
		Use:   "exec ID -- COMMAND [ARG...]",
		Short: "Run a command in a sandbox, and exit with its status",
		Long:  "Run a command in a sandbox, and exit with its status.\n\nNo shell is involved, unless the command is one word with spaces or shell syntax in it.",
		Example: "  agentbox sandbox exec $id -- python3 -c 'print(6 * 7)'\n  agentbox sandbox exec $id -- 'ls | wc -l'\n" +
			"  agentbox sandbox exec $id --background -- python3 -m http.server",
		Args: cobra.MinimumNArgs(2),
	}
	options.Bind(cmd.Flags())
	return a.onSandbox(cmd, a.runs(&options))
}

func (a *app) connectCommand() *cobra.Command {
	options := execute.Options{Stream: true}
	cmd := &cobra.Command{Use: "connect ID", Short: "Open a shell in a sandbox", Example: "  agentbox sandbox connect $id", Args: cobra.ExactArgs(1)}
	options.BindPlace(cmd.Flags())
	return a.onSandbox(cmd, a.runs(&options))
}

func (a *app) runs(options *execute.Options) func(context.Context, provider.Sandbox, []string) error {
	return func(ctx context.Context, box provider.Sandbox, command []string) error {
		request, err := options.Request(command)
		if err != nil {
			return err
		}
		return options.Run(ctx, a.Streams, *a.out, box, request)
	}
}
