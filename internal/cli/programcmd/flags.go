package programcmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// programFlags gives a command and those below it the global flags for programs, and errors with codes.
func programFlags(group *cobra.Command) *console.Flags {
	flags := &console.Flags{}
	flags.Bind(group.PersistentFlags())
	return flags
}

// allowLeadingFlags lets the global flags come before the command's name, which cobra would take for a flag's value.
func allowLeadingFlags(root *cobra.Command) {
	for name, short := range map[string]string{"json": "j", "quiet": "q", "verbose": "", "no-color": "", "ci": ""} {
		root.Flags().BoolP(name, short, false, "")
		root.Flags().Lookup(name).Hidden = true
	}
}

// acceptYes lets a script pass --yes to a command that has nothing to ask.
func acceptYes(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "has no effect, since this command asks nothing")
	_ = cmd.Flags().MarkHidden("yes")
}

func lifetime(seconds float64) (time.Duration, error) {
	timeout, err := operate.Seconds(seconds)
	if err == nil {
		err = provider.CheckTimeout(timeout)
	}
	return timeout, err
}

func pairs(flag string, entries []string) (map[string]string, error) {
	values := map[string]string{}
	for _, entry := range entries {
		name, value, found := strings.Cut(entry, "=")
		if !found || name == "" {
			return nil, provider.Invalid(fmt.Sprintf("%s %q is not a pair", flag, entry), "write NAME=VALUE")
		}
		values[name] = value
	}
	return values, nil
}

// within ends ctx after the seconds that a flag gave, unless they are 0.
func within(ctx context.Context, seconds float64) (context.Context, context.CancelFunc, error) {
	limit, err := operate.Seconds(seconds)
	if err != nil || limit == 0 {
		return ctx, func() {}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	return ctx, cancel, nil
}
