package programcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/program/execute"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (a *app) commandCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "command", Short: "List and run the commands of a sandbox's template", Example: "  agentbox sandbox command list $id"}
	cmd.AddCommand(a.listNamedCommands(), a.runNamedCommand())
	return cmd
}

func (a *app) listNamedCommands() *cobra.Command {
	type named struct {
		Name string `json:"name"`
		template.Command
	}
	cmd := &cobra.Command{Use: "list ID", Short: "List the commands, with their arguments", Example: "  agentbox sandbox command list $id", Args: cobra.ExactArgs(1)}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		commands, err := template.CommandsOf(ctx, box)
		if err != nil {
			return err
		}
		var all []named
		for _, name := range commands.Names() {
			all = append(all, named{name, commands[name]})
		}
		return listing(a, all, []string{"NAME", "ARGUMENTS", "DESCRIPTION"}, func(c named) []string { return []string{c.Name, c.Usage(), c.Description} })
	})
}

func (a *app) runNamedCommand() *cobra.Command {
	var entries []string
	var object string
	cmd := &cobra.Command{
		Use: "run ID NAME", Short: "Run one of the commands; a failure exits with 1",
		Example: "  agentbox sandbox command run $id test -a path=tests/unit", Args: cobra.ExactArgs(2),
	}
	cmd.Flags().StringArrayVarP(&entries, "arg", "a", nil, "give the argument `K=V`")
	cmd.Flags().StringVar(&object, "json-args", "{}", "give arguments as a JSON `OBJECT`")
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, args []string) error {
		given, err := commandArguments(object, entries)
		if err != nil {
			return err
		}
		commands, err := template.CommandsOf(ctx, box)
		command, exists := commands[args[0]]
		if err != nil {
			return err
		} else if !exists {
			return &provider.Error{
				Code: provider.CodeNoCommand, Message: fmt.Sprintf("the sandbox has no command %q", args[0]),
				Suggestion: "its template has " + cmp.Or(ui.OneLine(strings.Join(commands.Names(), ", ")), "no custom_commands"),
			}
		}
		request, err := command.Request(given)
		if err != nil {
			return err
		}
		request.Env = slices.Concat(session.Env(), []string(request.Env))
		// The command's own 2 would read as a wrong argument.
		if err = new(execute.Options).Run(ctx, a.Streams, *a.out, box, request); errors.As(err, new(ui.ExitStatus)) {
			return ui.ExitStatus(1)
		}
		return err
	})
}

// commandArguments merges both forms. A pair outranks the object.
func commandArguments(object string, entries []string) (map[string]string, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &members); err != nil {
		return nil, provider.Invalid("--json-args is no JSON object", `write it like {"count": 3}`)
	}
	given := map[string]string{}
	for name, raw := range members {
		text := string(raw)
		switch raw[0] {
		case '{', '[':
			return nil, provider.Invalid(fmt.Sprintf("the argument %q is a list or an object", name), "give a string, a number or a boolean")
		case 'n':
			continue
		case '"':
			_ = json.Unmarshal(raw, &text) // it has been decoded once
		}
		given[name] = text
	}
	flagged, err := pairs("--arg", entries)
	maps.Copy(given, flagged)
	return given, err
}
