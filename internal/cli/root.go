// Package cli is the root of the command line, and the commands about agentbox itself.
// The others are in projectcmd and programcmd. Each has a file that parses, calls a workflow and prints.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/cli/programcmd"
	"github.com/agentbox-cli/agentbox/internal/cli/projectcmd"
	"github.com/agentbox-cli/agentbox/internal/lib/heap"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Main runs the command line and returns the exit status.
func Main() int {
	streams := ui.Standard()
	st, err := state.Locate()
	if err != nil {
		return streams.Report(err)
	}
	heap.ReturnAfterBursts()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	root := NewRoot(streams, st)
	args, err := expandShortcut(root, st, os.Args[1:])
	if err != nil {
		return streams.Report(err)
	}
	os.Args = append(os.Args[:1:1], args...) // Report reads them too
	cmd, err := root.ExecuteContextC(ctx)
	return programcmd.Report(streams, cmd, err)
}

// NewRoot builds the command tree.
func NewRoot(streams ui.Streams, st state.Dir) *cobra.Command {
	root := &cobra.Command{
		Use:           "agentbox",
		Short:         "Run AI coding agents in a Docker sandbox",
		Example:       "  agentbox init\n  agentbox run -- claude",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: command.GroupStart, Title: "Start here:"},
		&cobra.Group{ID: command.GroupSandbox, Title: "Your projects' sandboxes and agents:"},
		&cobra.Group{ID: command.GroupSafety, Title: "What gets in and out, and what changed:"},
		&cobra.Group{ID: command.GroupProgram, Title: "Throwaway sandboxes, for scripts and programs:"},
		&cobra.Group{ID: command.GroupUpkeep, Title: "Upkeep:"},
	)
	root.SetHelpCommandGroupID(command.GroupUpkeep)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(completionCommand(streams), selfCommand(streams), versionCommand(streams))
	projectcmd.AddTo(root, streams, st)
	programcmd.AddTo(root, streams, st)
	checkUsage(root)
	return root
}
