package projectcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/client/screen"
)

func restoreTerminalCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:    screen.RestoreCommand + " SETTINGS [SEQUENCES]",
		Short:  "Restore the terminal of a command that was killed",
		Hidden: true,
		Args:   cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := screen.Restore(app.Out, args[0], strings.Join(args[1:], "")); err != nil {
				return err
			}
			fmt.Fprintln(app.Err)
			app.Notice("the command was killed; the terminal is restored")
			return nil
		},
	}
}
