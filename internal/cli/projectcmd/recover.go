package projectcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/network/services"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
)

func recoverCommand(app *app) *cobra.Command {
	var unseen bool
	cmd := &cobra.Command{
		Use:    launch.RecoverCommand + " ROOT",
		Short:  "Finish the work of a project's supervisor that died",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := project.At(args[0], app.state)
			if err != nil {
				return err
			}
			_, err = supervisor.Recover(cmd.Context(), app.state, p)
			if !unseen {
				err = errors.Join(err, app.tellSetAside(p))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&unseen, supervisor.UnseenFlag, false, "leave it to a later command to say what was set aside")
	return cmd
}

// recoverFromCrash does that work before any command in the project, if the supervisor's heir died with it.
func (a *app) recoverFromCrash(cmd *cobra.Command) {
	if cmd.Hidden { // completion, and the supervisor itself
		return
	}
	err := services.Recover(cmd.Context(), a.state)
	if p, missing := a.project(); missing == nil {
		swept, sweepErr := supervisor.Recover(cmd.Context(), a.state, p)
		if err = errors.Join(err, sweepErr); swept {
			err = errors.Join(err, a.tellSetAside(p))
		}
	}
	if err != nil {
		a.Notice("%v", err)
	}
}

func (a *app) tellSetAside(p project.Project) error {
	items, err := sweep.New(a.state, p).News(0)
	if len(items) > 0 {
		a.Notice("%s", sweep.Summary(items))
	}
	return err
}
