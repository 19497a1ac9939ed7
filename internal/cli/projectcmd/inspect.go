package projectcmd

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func inspectCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect",
		Short:   "Print the merged spec that a new sandbox would have",
		Example: "  agentbox inspect\n  agentbox inspect --json",
		GroupID: command.GroupSandbox,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := app.project()
			if err != nil {
				return err
			}
			spec, err := supervisor.Inspect(cmd.Context(), app.state, p)
			if err != nil {
				return err
			}
			text, err := spec.Render(asJSON)
			if err != nil {
				return err
			}
			// Where git tracks the files, a sandbox may have written them.
			if asJSON {
				return app.JSON(json.RawMessage(text))
			}
			_, err = app.Out.WriteString(ui.Printable(string(text)))
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
