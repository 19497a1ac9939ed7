package programcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/background"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

// providerApp is what the commands below `provider` share.
type providerApp struct{ *app }

func providerCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "provider",
		Short:   "Choose where programs' sandboxes run: Docker, Kubernetes, a cloud or a plugin",
		Example: "  agentbox provider list\n  agentbox provider default kubernetes",
		GroupID: command.GroupProgram,
	}
	a.out = programFlags(cmd)
	p := providerApp{a}
	cmd.AddCommand(p.listCommand(), p.infoCommand(), p.defaultCommand(), p.configCommand(), p.doctorCommand(), p.testCommand())
	cmd.AddCommand(p.installCommand(), p.updateCommand(), p.uninstallCommand())
	return cmd
}

func (p providerApp) completeFirst(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return p.completeProviders(cmd, args, typed)
}

func (p providerApp) listCommand() *cobra.Command {
	type shown struct {
		providers.Entry
		Default bool `json:"default"`
	}
	return &cobra.Command{
		Use: "list", Short: "List the built-in providers and the installed plugins", Example: "  agentbox provider list --json", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := providers.Default(p.state)
			if err != nil {
				return err
			}
			entries, err := providers.All(cmd.Context(), p.state)
			if err != nil {
				return err
			}
			var all []shown
			for _, entry := range entries {
				all = append(all, shown{entry, entry.ID == chosen})
			}
			return listing(p.app, all, []string{"ID", "KIND", "VERSION", "DESCRIPTION"}, func(s shown) []string {
				if s.Default {
					s.ID += " (default)"
				}
				if s.Error != nil {
					s.Description = "broken: " + *s.Error
				}
				return []string{s.ID, string(s.Kind), s.Version, s.Description}
			})
		},
	}
}

func (p providerApp) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "info ID", Aliases: []string{"show"}, Short: "Describe a provider: its features, options and origin",
		Example: "  agentbox provider info kubernetes", Args: cobra.ExactArgs(1), ValidArgsFunction: p.completeFirst,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var shown struct {
				provider.Definition
				Receipt *store.Receipt `json:"receipt,omitempty"`
			}
			if shown.Definition, err = providers.Find(cmd.Context(), p.state, args[0]); err != nil {
				return err
			}
			var keys []string
			for _, field := range shown.Fields {
				keys = append(keys, field.Key)
			}
			parts := []any{
				"ID", shown.ID, "Name", shown.Name, "About", shown.Description, "Version", shown.Version, "Kind", shown.Kind,
				"Features", strings.Trim(fmt.Sprint(shown.Features), "[]"), "Options", strings.Join(keys, " "),
			}
			if shown.Kind == provider.Plugin {
				plugin, err := store.Of(p.state).Load(cmd.Context(), shown.ID)
				if err != nil {
					return err
				}
				shown.Receipt = &plugin.Receipt
				parts = append(parts, "Trust", shown.Trust, "Source", plugin.Receipt.Source, "Digest", plugin.Receipt.TreeSHA256, "Data", plugin.Data)
			}
			return p.details(shown, parts...)
		},
	}
}

func (p providerApp) defaultCommand() *cobra.Command {
	var unset bool
	cmd := &cobra.Command{
		Use: "default [ID]", Short: "Show or choose the provider that applies without --provider",
		Example: "  agentbox provider default\n  agentbox provider default --unset", Args: cobra.MaximumNArgs(1), ValidArgsFunction: p.completeFirst,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case unset && len(args) == 1:
				return provider.Invalid("--unset takes no id", "give one or the other")
			case unset:
				return p.setDefault("")
			case len(args) == 0:
				id, err := providers.Default(p.state)
				if err != nil {
					return err
				}
				return p.result(map[string]string{"provider": id}, id)
			}
			if _, err := providers.Find(cmd.Context(), p.state, args[0]); err != nil {
				return err
			}
			return p.setDefault(args[0])
		},
	}
	cmd.Flags().BoolVar(&unset, "unset", false, "go back to "+providers.Docker)
	return cmd
}

func (p providerApp) setDefault(id string) error {
	if _, err := userconfig.Set(p.state, userconfig.Provider, id); err != nil {
		return provider.WithCode(provider.CodeConfig, err)
	}
	inEffect, err := providers.Default(p.state)
	if err != nil {
		return err
	}
	message := "the default provider is " + inEffect
	if value, _ := (userconfig.Config{}).Get(userconfig.Provider); value.Source == userconfig.FromEnvironment {
		message += ", since $" + userconfig.Variable(userconfig.Provider) + " comes first"
	}
	return p.done(map[string]string{"provider": inEffect}, "%s", message+p.serversLag())
}

// serversLag ends a message about a change that a running server does not follow.
func (p providerApp) serversLag() (text string) {
	for _, kind := range []string{"engine", "mcp"} {
		if _, running, _ := (background.Server{State: p.state, Kind: kind}).Status(); running {
			text += fmt.Sprintf("; the running %[1]s server goes on as before until `agentbox %[1]s stop`", kind)
		}
	}
	return text
}
