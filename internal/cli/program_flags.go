package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// programFlags gives a command and those below it the global flags for programs, and errors with codes.
func programFlags(group *cobra.Command) *console.Flags {
	flags := &console.Flags{}
	flags.Bind(group.PersistentFlags())
	return flags
}

// allowLeadingFlags lets the global flags come before the command's name, which cobra would take for a flag's value.
func allowLeadingFlags(root *cobra.Command) {
	for name, short := range map[string]string{"json": "j", "quiet": "q", "verbose": "", "no-color": "", "ci": ""} {
		root.Flags().BoolP(name, short, false, "")
		root.Flags().Lookup(name).Hidden = true
	}
}

// report shows the error of the command that ran, and returns the exit status.
func report(streams ui.Streams, cmd *cobra.Command, err error) int {
	if cmd != nil && cmd.HasParent() && cmd.Flag("ci") != nil {
		return console.Of(os.Args[1:]).Report(streams, err)
	}
	return streams.Report(err)
}
