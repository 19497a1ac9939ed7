package projectcmd

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/install/installer"
	"github.com/agentbox-cli/agentbox/internal/install/store"
)

func agentUpdateCommand(app *app) *cobra.Command {
	agents := store.New(app.state)
	cmd := &cobra.Command{
		Use:     "update [NAME...]",
		Aliases: []string{"install"},
		Short:   "Install the latest version of agents (default: the installed ones)",
		Example: "  agentbox agent update\n  agentbox agent update claude codex",
		ValidArgsFunction: func(_ *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
			names := slices.DeleteFunc(programNames(app), func(name string) bool { return slices.Contains(typed, name) })
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) > 0 {
				programs, err := pickPrograms(app, names...)
				if err != nil {
					return err
				}
				return agents.Update(cmd.Context(), app.Streams, programs)
			}
			known, err := installer.Load(app.state)
			if err != nil {
				return err
			}
			installed := known.Installed(agents)
			if len(installed) == 0 {
				app.Notice("no agent is installed; name one, as in `agentbox agent update %s`", known[0].Name)
			}
			return agents.Update(cmd.Context(), app.Streams, installed)
		},
	}
	bindArch(cmd, &agents)
	return cmd
}

func pickPrograms(app *app, names ...string) (installer.Known, error) {
	known, err := installer.Load(app.state)
	if err != nil {
		return nil, err
	}
	return known.Pick(names...)
}

func programNames(app *app) []string {
	known, _ := installer.Load(app.state) // completion has no place for an error
	return known.Names()
}

func bindArch(cmd *cobra.Command, agents *store.Store) {
	arches := []string{"amd64", "arm64"}
	cmd.Flags().Func("arch", "the Docker engine's `processor`, amd64 or arm64, if it differs from this machine's", func(arch string) error {
		if !slices.Contains(arches, arch) {
			return errors.New("choose amd64 or arm64")
		}
		agents.Arch = arch
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("arch", cobra.FixedCompletions(arches, cobra.ShellCompDirectiveNoFileComp))
}
