// Package programcmd holds the commands for programs' sandboxes. They take --json and --quiet, and their errors have codes.
package programcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// AddTo gives the root these commands.
func AddTo(root *cobra.Command, streams ui.Streams, st state.Dir) {
	for _, build := range []func(*app) *cobra.Command{
		sandboxCommand, templateCommand, providerCommand, mcpCommand, engineCommand, configCommand, superviseSandboxCommand,
	} {
		root.AddCommand(build(&app{Streams: streams, state: st}))
	}
	allowLeadingFlags(root)
}

// app is what one top-level command shares with those below it.
type app struct {
	ui.Streams
	state state.Dir
	out   *console.Flags
	// choice is what --provider and --opt say.
	choice providers.Choice
}

// withProviders starts only those that use asks for, and ends them afterwards.
func (a *app) withProviders(use func(*providers.Switchboard) error) error {
	board := providers.NewSwitchboard(a.host(a.Streams), a.choice)
	defer board.Close()
	return use(board)
}

func (a *app) host(streams ui.Streams) provider.Host {
	return provider.Host{State: a.state, Streams: a.out.Chatter(streams), Verbose: a.out.Verbose}
}

func (a *app) config() (userconfig.Config, error) {
	config, err := userconfig.Load(a.state)
	return config, provider.WithCode(provider.CodeConfig, err)
}

// configure gives each flag that was not typed the value of its key.
func (a *app) configure(cmd *cobra.Command, keyOfFlag map[string]string) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	for name, key := range keyOfFlag {
		if flag := cmd.Flags().Lookup(name); !flag.Changed {
			value, err := config.Get(key)
			if err != nil {
				return err
			}
			if err := flag.Value.Set(value.Text); err != nil {
				return err
			}
		}
	}
	return nil
}
