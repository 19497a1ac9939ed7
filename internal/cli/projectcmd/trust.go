package projectcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
)

func trustCommand(app *app) *cobra.Command {
	var yes, asJSON bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Review and approve changes to the sandbox's definition",
		Long: "Shows what changed in .agentbox/ and in the files it refers to, says what that grants, and asks.\n" +
			"A sandbox starts only from approved files.",
		Example: "  agentbox trust\n  agentbox trust --yes",
		GroupID: command.GroupSafety,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := app.project()
			if err != nil {
				return err
			}
			config, err := p.ReadConfig()
			if err != nil {
				return err
			}
			review, err := trust.NewReview(cmd.Context(), app.state, p, config)
			if err != nil {
				return err
			}
			if asJSON {
				if err := app.JSON(review); err != nil || !yes {
					return err
				}
			} else if review.Needed() {
				// The question is on stderr, so a redirected stdout must not take away what it is about.
				fmt.Fprint(app.Err, review)
			}
			outcome := "nothing changed since the last approval"
			if review.Needed() {
				outcome = "approved; the next sandbox starts from these files"
				if !yes {
					if err := trust.Ask(cmd.Context(), app.Streams); err != nil {
						return err
					}
				}
			}
			if _, err := review.Approve(); err != nil {
				return err
			}
			app.Notice("%s", outcome)
			return nil
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve without asking")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the changes and grants as JSON; approves only with --yes")
	return cmd
}
