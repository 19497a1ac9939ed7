package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func init() { register(psCommand) }

func psCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ps",
		Short:   "List the running sandboxes of every project",
		Example: "  agentbox ps\n  agentbox ps --json",
		GroupID: groupSandbox,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, listErr := sandbox.ListEverywhere(cmd.Context(), app.state)
			defer all.Close()
			infos := []wire.Info{}
			var rows [][]string
			for _, box := range all.Live() {
				id := "starting"
				if box.Ready {
					id = fmt.Sprintf("%.12s", box.ID)
				}
				infos = append(infos, box.Info)
				rows = append(rows, []string{id, box.Project, fmt.Sprint(box.Sessions), units.HumanDuration(time.Since(box.Created)), box.Name})
			}
			if asJSON {
				return errors.Join(listErr, app.JSON(infos))
			}
			return errors.Join(listErr, app.Table([]string{"ID", "PROJECT", "SESSIONS", "AGE", "NAME"}, rows))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
