package programcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (p providerApp) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config ID [list | get KEY | set KEY [VALUE] | unset KEY | init]",
		Short: "Show and change a provider's options",
		Long: "Show and change a provider's options.\n\n`set` with no value reads it from stdin, or asks without showing what you type. " +
			"`init` asks for each option in turn.",
		Example:           "  agentbox provider config e2b\n  agentbox provider config kubernetes set namespace sandboxes",
		Args:              cobra.RangeArgs(1, 4),
		ValidArgsFunction: p.completeConfig,
		RunE: func(cmd *cobra.Command, args []string) error {
			definition, err := providers.Find(cmd.Context(), p.state, args[0])
			if err != nil {
				return err
			}
			options, err := providers.Options(p.state, definition, providers.Choice{})
			if err != nil {
				return err
			}
			return p.configureProvider(cmd.Context(), definition, options, args[1:])
		},
	}
}

func (p providerApp) configureProvider(ctx context.Context, definition provider.Definition, options []providers.Option, args []string) error {
	words := append(args, "", "", "")
	verb, key, value := cmp.Or(words[0], "list"), words[1], words[2]
	switch {
	case verb == "list" && len(args) <= 1:
		return p.listOptions(options)
	case verb == "init" && len(args) == 1:
		return p.askOptions(ctx, definition, options)
	case verb == "get" && len(args) == 2:
		return p.printOption(definition, options, key)
	case verb == "unset" && len(args) == 2, verb == "set" && len(args) == 3:
		return p.storeOption(definition, key, value)
	case verb == "set" && len(args) == 2:
		if _, err := providers.FindField(definition, key); err != nil {
			return err
		}
		value, err := p.requireValue(ctx, key)
		if err != nil {
			return err
		}
		return p.storeOption(definition, key, value)
	}
	return provider.Invalid("these arguments do not fit", "after the id, write list, get KEY, set KEY [VALUE], unset KEY or init")
}

func masked(options []providers.Option) []providers.Option {
	for i, option := range options {
		if option.Secret && option.Value != "" {
			options[i].Value = "***"
		}
	}
	return options
}

func (p providerApp) listOptions(options []providers.Option) error {
	return listing(p.app, masked(options), []string{"KEY", "VALUE", "SOURCE", "MEANING"}, func(o providers.Option) []string {
		if o.Value == "" {
			if o.Source = ""; o.Required {
				o.Source = "missing"
			}
		}
		return []string{o.Key, o.Value, string(o.Source), o.Description}
	})
}

func (p providerApp) printOption(definition provider.Definition, options []providers.Option, key string) error {
	if _, err := providers.FindField(definition, key); err != nil {
		return err
	}
	for _, option := range options {
		if option.Key == key && option.Value != "" {
			return p.result(userconfig.Value{Key: key, Text: option.Value, Source: option.Source}, option.Value)
		}
	}
	return &provider.Error{Code: provider.CodeMissing, Message: key + " is not set", Suggestion: fmt.Sprintf("`agentbox provider config %s set %s` sets it", definition.ID, key)}
}

func (p providerApp) storeOption(definition provider.Definition, key, value string) error {
	changed, err := providers.SetOption(p.state, definition, key, value)
	if err != nil {
		return err
	}
	message := "nothing to change for " + key
	if changed {
		message = "changed " + key + " of " + definition.ID + p.serversLag()
	}
	options, _ := providers.Options(p.state, definition, providers.Choice{})
	for _, option := range options {
		if option.Key == key && option.Source == userconfig.FromEnvironment {
			message += "; " + option.Where + " is set, and comes first"
		}
	}
	return p.done(map[string]any{"provider": definition.ID, "key": key, "changed": changed}, "%s", message)
}

func (p providerApp) askOptions(ctx context.Context, definition provider.Definition, options []providers.Option) error {
	if p.out.JSON || !p.Interactive() {
		return provider.Invalid("init asks questions, which needs a terminal", fmt.Sprintf("use `agentbox provider config %s set KEY VALUE`", definition.ID))
	}
	p.Notice("press Enter to keep a value")
	for _, option := range masked(options) {
		for {
			fmt.Fprintln(p.Err, ui.OneLine(option.Description))
			answer, err := p.askOption(ctx, option)
			if err != nil {
				return err
			} else if answer != "" {
				err = p.storeOption(definition, option.Key, answer)
			}
			if err == nil {
				break
			} else if !errors.As(err, new(*provider.Error)) {
				return err
			}
			p.Notice("%v", err)
		}
	}
	return nil
}

func (p providerApp) askOption(ctx context.Context, option providers.Option) (string, error) {
	label := option.Key
	if option.Value != "" {
		label = ui.OneLine(fmt.Sprintf("%s [%s]", option.Key, option.Value))
	}
	if option.Secret {
		return p.askSecret(ctx, label)
	}
	return p.Ask(ctx, label+": ")
}

func (p providerApp) completeConfig(cmd *cobra.Command, args []string, typed string) (words []string, _ cobra.ShellCompDirective) {
	switch len(args) {
	case 0:
		return p.completeProviders(cmd, args, typed)
	case 1:
		words = []string{"list", "get", "set", "unset", "init"}
	case 2:
		definition, _ := providers.Find(cmd.Context(), p.state, args[0])
		for _, field := range definition.Fields {
			words = append(words, field.Key)
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
