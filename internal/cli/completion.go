package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Shells lists the shells that CompletionScript knows.
func Shells() []string { return []string{"bash", "zsh", "fish"} }

func completionCommand(streams ui.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish [ALIAS]",
		Short: "Print the script that gives your shell Tab completion",
		Long:  "Print the script that gives your shell Tab completion. With ALIAS, it also completes that name for agentbox.",
		Example: `  eval "$(agentbox completion bash)"                     # in ~/.bashrc
  source <(agentbox completion zsh)                      # in ~/.zshrc, after compinit
  agentbox completion fish | source                      # in ~/.config/fish/config.fish
  alias abox=agentbox; eval "$(agentbox completion bash abox)"`,
		GroupID:           command.GroupUpkeep,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: command.CompleteFirst(Shells),
		RunE: func(cmd *cobra.Command, args []string) error {
			script, err := CompletionScript(cmd.Root(), args[0], args[1:]...)
			if err != nil {
				return ui.UsageError{Err: err}
			}
			_, err = io.WriteString(streams.Out, script)
			return err
		},
	}
}

// CompletionScript returns a shell's completion script, for agentbox and its aliases.
func CompletionScript(root *cobra.Command, shell string, aliases ...string) (string, error) {
	var script strings.Builder
	var err error
	var registration string
	switch shell {
	case "bash":
		err, registration = root.GenBashCompletionV2(&script, true), "complete -o default -F __start_%[1]s %[2]s\n"
	case "zsh":
		err, registration = root.GenZshCompletion(&script), "compdef _%[1]s %[2]s\n"
	case "fish":
		err, registration = root.GenFishCompletion(&script, true), "complete -c %[2]s --wraps %[1]s\n"
	default:
		err = fmt.Errorf("there is no completion for %q; choose from %s", shell, strings.Join(Shells(), ", "))
	}
	for _, alias := range aliases {
		if !ascii.IsName(alias, ascii.Alphanumeric+"_", "-") {
			return "", fmt.Errorf("%q cannot be an alias; use letters, digits, - and _", alias)
		}
		fmt.Fprintf(&script, registration, root.Name(), alias)
	}
	// zsh reads this first line when the script is saved on its fpath.
	header := "#compdef " + root.Name()
	return strings.Replace(script.String(), header, strings.Join(append([]string{header}, aliases...), " "), 1), err
}
