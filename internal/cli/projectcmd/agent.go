package projectcmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/install/installer"
	"github.com/agentbox-cli/agentbox/internal/install/store"
)

func agentCommand(app *app) *cobra.Command {
	var asJSON, offline bool
	cmd := &cobra.Command{
		Use:     "agent",
		Aliases: []string{"agents"},
		Short:   "Show, install and switch the agents' versions",
		Long:    "Show each agent's installed version beside its latest. mise is listed too, since it is kept the same way.",
		Example: "  agentbox agent\n  agentbox agent update claude",
		GroupID: command.GroupSandbox,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return listAgents(cmd.Context(), app, asJSON, offline)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&offline, "offline", false, "do not look up the latest versions")
	cmd.AddCommand(agentUpdateCommand(app), agentUseCommand(app), agentVersionsCommand(app), agentFlagsCommand(app))
	return cmd
}

func listAgents(ctx context.Context, app *app, asJSON, offline bool) error {
	known, err := installer.Load(app.state)
	if err != nil {
		return err
	}
	statuses := known.Statuses(ctx, store.New(app.state), offline)
	if err := ctx.Err(); err != nil {
		return err
	}
	if asJSON {
		return app.JSON(statuses)
	}
	var rows [][]string
	for _, status := range statuses {
		rows = append(rows, []string{status.Name, cmp.Or(status.Installed, "-"), cmp.Or(status.Latest, "?"), agentState(status)})
	}
	if err := app.Table([]string{"AGENT", "INSTALLED", "LATEST", "STATUS"}, rows); err != nil {
		return err
	}
	// Offline, all fail alike, and one cause is enough.
	for _, status := range statuses {
		if status.Error != "" {
			app.Notice("a ? is a version that could not be looked up. For %s: %s", status.Name, status.Error)
			break
		}
	}
	return nil
}

func agentState(status installer.Status) string {
	state := "up to date"
	switch {
	case status.Installed == "":
		return "not installed"
	case status.Outdated:
		state = "update available"
	case status.Latest == "":
		state = "installed"
	}
	if !status.Verified {
		state += " (no checksum published)"
	}
	return state
}
