package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// expandShortcut replaces a first argument that names one of the user's shortcuts. The result is not expanded again.
func expandShortcut(root *cobra.Command, st state.Dir, args []string) ([]string, error) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || command.IsBuiltIn(root, args[0]) {
		return args, nil
	}
	config, err := userconfig.Load(st)
	if err != nil || config.Shortcuts[args[0]] == "" {
		return args, err
	}
	shortcut, err := config.Get("shortcuts." + args[0])
	if err != nil {
		return nil, err
	}
	words, err := shellwords.Split(shortcut.Text)
	return append(words, args[1:]...), err
}
