package projectcmd

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/git/worktree"
)

// withWorktreeFlag lets a command and those below it act as if they were run in a worktree's top folder.
func (a *app) withWorktreeFlag(cmd *cobra.Command) *cobra.Command {
	name := cmd.PersistentFlags().String("worktree", "", "act on the project's worktree `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("worktree", completeWorktrees(a))
	cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("worktree") {
			if err := a.enterWorktree(*name); err != nil {
				return err
			}
		}
		a.recoverFromCrash(cmd) // cobra runs only the nearest of these hooks
		return nil
	}
	return cmd
}

func (a *app) enterWorktree(name string) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	w, err := worktree.Find(a.state, p, name)
	if err != nil {
		return err
	}
	return os.Chdir(w.Project.Root)
}

// repeatable is the command for advice to name, so that it acts on the same folder again.
func repeatable(cmd *cobra.Command) string {
	name, _ := cmd.Flags().GetString("worktree")
	switch {
	case name == "":
		return cmd.CommandPath()
	case worktree.CheckName(name) != nil:
		name = strconv.Quote(name)
	}
	return cmd.CommandPath() + " --worktree " + name
}
