package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

func usageError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return ui.UsageError{Err: fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())}
}

// checkUsage makes a wrong argument, subcommand or set of flags a usage error, for cmd and all below it.
// Cobra by itself answers an unknown subcommand with help and success.
func checkUsage(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.Args, cmd.RunE = knownSubcommand, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	check := cmd.Args
	if check == nil {
		check = cobra.ArbitraryArgs
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return usageError(cmd, cmp.Or(check(cmd, args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()))
	}
	for _, below := range cmd.Commands() {
		checkUsage(below)
	}
}

func knownSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("unknown command %q (did you mean %s?)", args[0], strings.Join(similar, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}
