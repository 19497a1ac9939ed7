package projectcmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func agentFlagsCommand(app *app) *cobra.Command {
	var show, path bool
	cmd := &cobra.Command{
		Use:   "flags",
		Short: "Edit the arguments that each agent starts with",
		Long: `Opens the flags file in $EDITOR. It has one line per agent, such as "claude --verbose",
and a line that starts with * for agents that have none. The words go before the ones you type.
A change applies to the next launch, also in a running sandbox.`,
		Example: "  agentbox agent flags\n  echo 'claude --verbose' >> \"$(agentbox agent flags --path)\"",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if show {
				return showFlags(app)
			}
			if err := agent.CreateFlagsFile(app.state); err != nil {
				return err
			}
			if path {
				_, err := fmt.Fprintln(app.Out, app.state.AgentFlags())
				return err
			}
			return editFlags(app)
		},
	}
	cmd.Flags().BoolVar(&show, "show", false, "print the file")
	cmd.Flags().BoolVar(&path, "path", false, "print the file's path")
	cmd.MarkFlagsMutuallyExclusive("show", "path")
	return cmd
}

func showFlags(app *app) error {
	text, err := textfile.ReadFile(app.state.AgentFlags())
	if errors.Is(err, fs.ErrNotExist) {
		app.Notice("no flags are set; `agentbox agent flags` opens the file")
		return nil
	} else if err != nil {
		return err
	}
	if _, err := app.Out.Write(text); err != nil {
		return err
	}
	return checkFlags(app)
}

func editFlags(app *app) error {
	editor := cmp.Or(os.Getenv("EDITOR"), os.Getenv("VISUAL"))
	if editor == "" && !app.Interactive() {
		return fmt.Errorf("there is no terminal and no $EDITOR; edit %s yourself, or print it with --show", app.state.AgentFlags())
	}
	editor = cmp.Or(editor, "vi")
	// As for git, the variable is a shell command, such as "code --wait". Ctrl-C is the editor's, so no context ends it.
	edit := exec.Command("/bin/sh", "-c", editor+` "$1"`, "sh", app.state.AgentFlags()) //nolint:gosec,noctx // see above
	edit.Stdin, edit.Stdout, edit.Stderr = app.In, app.Out, app.Err
	if err := edit.Run(); err != nil {
		return fmt.Errorf("the editor %q failed: %w; set $EDITOR to another", editor, err)
	}
	return checkFlags(app)
}

// checkFlags reports now what would otherwise show only at a launch, or never.
func checkFlags(app *app) error {
	flags, err := agent.ReadFlags(app.state)
	if err != nil {
		return err
	}
	catalog, err := agent.Load(app.state)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if _, err := catalog.Get(name); err != nil && name != agent.AnyAgent {
			app.Notice("a line has no effect: %v", err)
		}
	}
	return nil
}
