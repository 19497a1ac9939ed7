package programcmd

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

// bindProvider gives a command, and those below it, --provider and --opt.
func (a *app) bindProvider(cmd *cobra.Command) {
	a.bindProviderID(cmd)
	a.bindOptions(cmd, "")
}

func (a *app) bindProviderID(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&a.choice.ID, "provider", "", "use the provider with this `ID`, in place of the default")
	_ = cmd.RegisterFlagCompletionFunc("provider", a.completeProviders)
}

func (a *app) bindOptions(cmd *cobra.Command, short string) {
	a.choice.Options = provider.Options{}
	cmd.PersistentFlags().FuncP("opt", short, "give the provider the option `K=V`, for this command only", func(entry string) error {
		key, value, found := strings.Cut(entry, "=")
		if !found {
			return errors.New("write KEY=VALUE")
		}
		a.choice.Options[key] = value
		return nil
	})
}

// providerArgs passes the choice on to a server that this command starts.
func (a *app) providerArgs() []string {
	args := []string{"--provider=" + a.choice.ID}
	for key, value := range a.choice.Options {
		args = append(args, "--opt="+key+"="+value)
	}
	return args
}

func (a *app) completeProviders(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	entries, _ := providers.All(cmd.Context(), a.state)
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
