package programcmd

import (
	"context"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func (a *app) uploadCommand() *cobra.Command {
	return a.transferCommand(operate.Upload, &cobra.Command{
		Use:     "upload ID LOCAL [REMOTE]",
		Short:   "Copy a file, or a folder's content, into a sandbox",
		Example: "  agentbox sandbox upload $id data.csv /tmp/\n  agentbox sandbox upload $id ./src /app",
	})
}

func (a *app) downloadCommand() *cobra.Command {
	return a.transferCommand(operate.Download, &cobra.Command{
		Use:     "download ID REMOTE LOCAL",
		Short:   "Copy a file, or a folder's content, out of a sandbox",
		Example: "  agentbox sandbox download $id report.pdf .\n  agentbox sandbox download $id /app/dist ./dist",
		// There is no default: what a sandbox wrote should not land in the current folder unasked.
		Args: cobra.ExactArgs(3),
	})
}

func (a *app) transferCommand(transfer func(context.Context, provider.Files, string, string) (operate.Transfer, error), cmd *cobra.Command) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.RangeArgs(2, 3)
	}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, paths []string) error {
		paths = append(paths, "./")
		if paths[0] == "" || paths[1] == "" {
			return provider.Invalid("a path is empty", "name a file or a folder")
		}
		copied, err := transfer(ctx, box, paths[0], paths[1])
		if err != nil {
			return err
		}
		return a.done(copied, "copied %s to %s", units.HumanSize(float64(copied.Bytes)), copied.Path)
	})
}
