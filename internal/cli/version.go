package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/version"
)

func versionCommand(streams ui.Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version of agentbox and of its config files",
		Example: "  agentbox version",
		GroupID: command.GroupUpkeep,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(streams.Out, "agentbox %s (config v%s, %s/%s)\n", version.Release(), version.Config, runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
