package programcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

type configApp struct{ *app }

func configCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config",
		Short:   "Show and change your own settings and shortcuts",
		Example: "  agentbox config list\n  agentbox config set timeout 900\n  agentbox config set shortcuts.c 'run -- claude'",
		GroupID: command.GroupUpkeep,
	}
	a.out = programFlags(cmd)
	c := configApp{a}
	create := c.verb("init", "Create config.yml, with each setting as a comment", "", cobra.NoArgs, c.create)
	acceptYes(create)
	cmd.AddCommand(
		create,
		c.verb("list", "List the settings and their sources, with secrets masked", "--json", cobra.NoArgs, c.list),
		c.verb("get KEY", "Print the value that is in effect", "template", cobra.ExactArgs(1), c.get),
		c.verb("set KEY [VALUE]", "Store a value; without one, read it from stdin", "timeout 900", cobra.RangeArgs(1, 2), c.set),
		c.verb("delete KEY", "Remove a value from config.yml", "timeout", cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error { return c.store(args[0], "") }),
	)
	return cmd
}

func (c configApp) verb(use, short, example string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: run}
	cmd.Example = strings.TrimRight("  agentbox config "+cmd.Name()+" "+example, " ")
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
		if config, _ := userconfig.Load(c.state); len(args) == 0 && strings.Contains(use, "KEY") {
			for _, value := range config.List() {
				keys = append(keys, value.Key)
			}
		}
		return keys, cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

func (c configApp) create(*cobra.Command, []string) error {
	created, err := userconfig.Init(c.state)
	if err != nil {
		return err
	}
	message := "%s exists already, and was left as it is"
	if created {
		message = "created %s"
	}
	return c.done(map[string]any{"file": c.state.Config(), "created": created}, message, c.state.Config())
}

func (c configApp) list(*cobra.Command, []string) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	return listing(c.app, config.List(), []string{"KEY", "VALUE", "SOURCE"}, func(v userconfig.Value) []string { return []string{v.Key, v.Text, string(v.Source)} })
}

func (c configApp) get(_ *cobra.Command, args []string) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	value, err := config.Get(args[0])
	if err != nil {
		return err
	}
	if value.Text == "" {
		return &provider.Error{Code: provider.CodeMissing, Message: value.Key + " is not set", Suggestion: "`agentbox config set " + value.Key + " VALUE` sets it"}
	}
	return c.result(value, strings.Split(value.Text, "\n")...)
}

func (c configApp) set(cmd *cobra.Command, args []string) error {
	key := args[0]
	if name, isShortcut := strings.CutPrefix(key, "shortcuts."); isShortcut && command.IsBuiltIn(cmd.Root(), name) {
		return provider.Invalid(name+" is a command of agentbox", "give the shortcut another name")
	}
	if len(args) == 2 && key == userconfig.Provider && args[1] != "" {
		if _, err := providers.Find(cmd.Context(), c.state, args[1]); err != nil {
			return err
		}
	}
	if len(args) == 2 {
		return c.store(key, args[1])
	}
	text, err := c.requireValue(cmd.Context(), key)
	if err != nil {
		return err
	}
	return c.store(key, text)
}

func (c configApp) store(key, text string) error {
	changed, err := userconfig.Set(c.state, key, text)
	if err != nil {
		return provider.WithCode(provider.CodeConfig, err)
	}
	message := "nothing to change for " + key
	if changed {
		message = "changed " + key + " in " + c.state.Config()
	}
	if value, _ := (userconfig.Config{}).Get(key); value.Source == userconfig.FromEnvironment {
		message += "; $" + userconfig.Variable(key) + " is set, and comes first"
	}
	return c.done(map[string]any{"key": key, "changed": changed}, "%s", message)
}
