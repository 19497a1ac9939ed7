// Package cli parses the command line, calls a workflow and prints its result. Each command has a file.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// The groups of the top-level help, in order.
const (
	groupStart    = "start"
	groupSandbox  = "sandbox"
	groupSafety   = "safety"
	groupMaintain = "maintain"
)

// app is the outside world, as commands see it.
type app struct {
	ui.Streams
	state state.Dir
}

// project returns the project around the working directory.
func (a *app) project() (project.Project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return project.Project{}, err
	}
	return project.Find(dir, a.state)
}

// commands holds the top-level commands. Each command's file adds its own.
var commands []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command) { commands = append(commands, command) }

// Main runs the command line and returns the exit status.
func Main() int {
	streams := ui.Standard()
	st, err := state.Locate()
	if err != nil {
		return streams.Report(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	root := NewRoot(streams, st)
	args, err := expandShortcut(root, st, os.Args[1:])
	if err != nil {
		return streams.Report(err)
	}
	os.Args = append(os.Args[:1:1], args...) // report reads them too
	cmd, err := root.ExecuteContextC(ctx)
	return report(streams, cmd, err)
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
		&cobra.Group{ID: groupStart, Title: "Start here:"},
		&cobra.Group{ID: groupSandbox, Title: "Sandboxes and agents:"},
		&cobra.Group{ID: groupSafety, Title: "What gets in and out:"},
		&cobra.Group{ID: groupMaintain, Title: "Upkeep:"},
	)
	root.SetFlagErrorFunc(usageError)
	app := &app{Streams: streams, state: st}
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) { app.sweepAfterCrash(cmd) }
	for _, command := range commands {
		root.AddCommand(command(app))
	}
	allowLeadingFlags(root)
	checkUsage(root)
	return root
}
