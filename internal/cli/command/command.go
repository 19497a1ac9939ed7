// Package command holds what the commands for projects and those for programs share.
package command

import (
	"slices"

	"github.com/spf13/cobra"
)

// The groups of the top-level help.
const (
	GroupStart   = "start"
	GroupSandbox = "sandbox"
	GroupSafety  = "safety"
	GroupProgram = "program"
	GroupUpkeep  = "upkeep"
)

// IsBuiltIn reports whether a name is one of agentbox's own commands, which no shortcut may have.
func IsBuiltIn(root *cobra.Command, name string) bool {
	// Cobra adds these only when it runs.
	late := []string{"help", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	return slices.Contains(late, name) || slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name || cmd.HasAlias(name) })
}
