package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// bindProvider gives a command, and those below it, --provider and --opt.
func (b *boxApp) bindProvider(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&b.choice.ID, "provider", "", "use the provider with this `ID`, in place of the default")
	_ = cmd.RegisterFlagCompletionFunc("provider", b.completeProviders)
	b.bindOptions(cmd, "")
}

func (b *boxApp) bindOptions(cmd *cobra.Command, short string) {
	b.choice.Options = provider.Options{}
	cmd.PersistentFlags().FuncP("opt", short, "give the provider the option `K=V`, for this command only", func(entry string) error {
		key, value, found := strings.Cut(entry, "=")
		if !found {
			return errors.New("write KEY=VALUE")
		}
		b.choice.Options[key] = value
		return nil
	})
}

// providerArgs passes the choice on to a server that this command starts.
func (b *boxApp) providerArgs() []string {
	args := []string{"--provider=" + b.choice.ID}
	for key, value := range b.choice.Options {
		args = append(args, "--opt="+key+"="+value)
	}
	return args
}

func (b *boxApp) host(streams ui.Streams) provider.Host {
	return provider.Host{State: b.state, Streams: b.out.Chatter(streams), Verbose: b.out.Verbose}
}

func (b *boxApp) completeProviders(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
	entries, _ := providers.All(b.state)
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
