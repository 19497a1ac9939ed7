package projectcmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/install/installer"
	"github.com/agentbox-cli/agentbox/internal/install/store"
)

func agentVersionsCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "versions NAME",
		Short:             "List an agent's versions, newest first",
		Example:           "  agentbox agent versions codex",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: command.CompleteFirst(func() []string { return programNames(app) }),
		RunE: func(cmd *cobra.Command, args []string) error {
			programs, err := pickPrograms(app, args[0])
			if err != nil {
				return err
			}
			agents := store.New(app.state)
			versions, err := installer.Versions(cmd.Context(), agents, programs[0])
			if err != nil && len(versions) == 0 {
				return fmt.Errorf("cannot list the versions of %s: %w", args[0], err)
			} else if err != nil {
				app.Notice("listing only the installed versions: %v", err)
			}
			return printVersions(app, agents, args[0], versions, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printVersions(app *app, agents store.Store, name string, versions []string, asJSON bool) error {
	type entry struct {
		Version string `json:"version"`
		Status  string `json:"status"`
	}
	current, _ := agents.Current(name) // empty if not installed
	installed := agents.Versions(name)
	entries, rows := make([]entry, len(versions)), make([][]string, len(versions))
	for i, version := range versions {
		status := "available"
		if version == current.Version {
			status = "current"
		} else if slices.Contains(installed, version) {
			status = "installed"
		}
		entries[i], rows[i] = entry{version, status}, []string{version, status}
	}
	if asJSON {
		return app.JSON(entries)
	}
	return app.Table([]string{"VERSION", "STATUS"}, rows)
}
