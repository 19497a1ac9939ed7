package projectcmd

import (
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
)

func netListCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the network rules, in the order they are tried",
		Long:    "List the network rules of the project's newest running sandbox, or else those that the next one will have.",
		Example: "  agentbox net list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := app.project()
			if err != nil {
				return err
			}
			network, err := supervisor.InspectNetwork(cmd.Context(), app.state, p)
			if err != nil {
				return err
			}
			if asJSON {
				return app.JSON(network)
			}
			var rows [][]string
			for _, rule := range network.Rules {
				rows = append(rows, []string{rule.Action, rule.Host, rule.Source})
			}
			otherwise := []string{"deny", "everything else", "mode: " + network.Mode}
			if network.Mode == string(settings.Public) {
				otherwise[0], otherwise[1] = "allow", "every public address"
			}
			if err := app.Table([]string{"ACTION", "HOST", "FROM"}, append(rows, otherwise)); err != nil {
				return err
			}
			if network.Bypassed {
				app.Notice("none of these rules applies, because the project's files give the sandbox a network_mode")
			} else if network.Sandbox == "" && network.Mode != string(settings.None) {
				app.Notice("no sandbox is running; one that starts also allows the registries that its package tools use")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
