package projectcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/upkeep/setup"
)

func initCommand(app *app) *cobra.Command {
	var flags setup.InitOptions
	var noAgents, force bool
	options := func() setup.InitOptions {
		if noAgents {
			flags.Agents = []string{}
		}
		return flags
	}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up the current folder for sandboxes",
		Long: `Set up the current folder for sandboxes, by copying your skeleton into .agentbox.

The first use asks a few questions, creates the skeleton and downloads your agents.
Run again, it refreshes the managed files and leaves your own files alone.`,
		Example: "  agentbox init\n  agentbox init --preset go,python --agent claude --yes",
		GroupID: command.GroupStart,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.setup().Init(cmd.Context(), ".", options()) },
	}
	shared := cmd.PersistentFlags()
	shared.StringSliceVar(&flags.Presets, "preset", nil,
		"toolchains to add to those that the project calls for: "+strings.Join(preset.Names(), ", ")+"; or "+setup.NoPreset)
	shared.StringSliceVar(&flags.Agents, "agent", nil, "agents to download (default: on first use, those found on this machine)")
	shared.BoolVar(&noAgents, "no-agents", false, "download no agent")
	shared.BoolVarP(&flags.Yes, "yes", "y", false, "ask nothing, and take the suggested answers")
	cmd.MarkFlagsMutuallyExclusive("agent", "no-agents")
	_ = cmd.RegisterFlagCompletionFunc("preset", command.CompleteList(preset.Names))
	_ = cmd.RegisterFlagCompletionFunc("agent", command.CompleteAgents(app.state))

	skeleton := &cobra.Command{
		Use:     "skeleton",
		Short:   "Create the template that init copies into projects",
		Example: "  agentbox init skeleton --force",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return app.setup().InitSkeleton(cmd.Context(), options(), force)
		},
	}
	skeleton.Flags().BoolVar(&force, "force", false, "ask again and start over, with a backup of your edits")
	cmd.AddCommand(skeleton)
	return cmd
}
