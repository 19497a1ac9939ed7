package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func init() { register(sandboxCommand) }

// boxApp is what the commands below `sandbox` share.
type boxApp struct {
	*app
	out *console.Flags
	// choice is what --provider and --opt say.
	choice providers.Choice
}

func sandboxCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sandbox",
		Short:   "Make and use throwaway sandboxes, with no project in them",
		Example: "  id=$(agentbox sandbox create)\n  agentbox sandbox exec $id -- python3 -V\n  agentbox sandbox kill $id",
		GroupID: groupSandbox,
	}
	b := &boxApp{app: app, out: programFlags(cmd)}
	b.bindProvider(cmd)
	cmd.AddCommand(
		b.createCommand(), b.listCommand(), b.infoCommand(), b.killCommand(), b.execCommand(), b.connectCommand(),
		b.uploadCommand(), b.downloadCommand(), b.filesCommand(), b.processCommand(), b.systemCommand(),
		b.capabilitiesCommand(), b.timeoutCommand(), b.pauseCommand(), b.resumeCommand(), b.urlCommand(), b.commandCommand(),
	)
	return cmd
}

// withProviders starts only those that use asks for, and ends them afterwards.
func (b *boxApp) withProviders(use func(*providers.Switchboard) error) error {
	board := providers.NewSwitchboard(b.host(b.Streams), b.choice)
	defer board.Close()
	return use(board)
}

// withSandbox finds a program's sandbox by its id, or else a project's by the start of its name or id.
func (b *boxApp) withSandbox(ctx context.Context, board *providers.Switchboard, id string, use func(provider.Sandbox) error) error {
	opened, id, err := board.Route(ctx, b.choice, id)
	if err != nil {
		return err
	}
	box, err := opened.Connect(ctx, id)
	if isNoSandbox(err) && opened.ID == providers.Docker {
		// What the guards have to say is shown even under --quiet.
		if project, joinErr := supervised.JoinProject(ctx, b.state, id, b.Streams); !isNoSandbox(joinErr) {
			box, err = project, joinErr
		}
	}
	if err != nil {
		return err
	}
	defer box.Close()
	if err = use(box); ctx.Err() != nil && wire.IsLost(err) { // Ctrl-C cut the call off
		return ctx.Err()
	}
	return err
}

func isNoSandbox(err error) bool {
	return err != nil && provider.Classify(err).Code == provider.CodeNoSandbox
}

// onSandbox completes a command whose first argument is a sandbox. run gets the others.
func (b *boxApp) onSandbox(cmd *cobra.Command, run func(ctx context.Context, box provider.Sandbox, args []string) error) *cobra.Command {
	cmd.ValidArgsFunction = b.completeSandboxes
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return b.withProviders(func(board *providers.Switchboard) error {
			return b.withSandbox(cmd.Context(), board, args[0], func(box provider.Sandbox) error { return run(cmd.Context(), box, args[1:]) })
		})
	}
	return cmd
}

func (b *boxApp) completeSandboxes(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return supervised.IDs(b.state), cobra.ShellCompDirectiveNoFileComp
}

// projectRecords describes the projects' running sandboxes.
func (b *boxApp) projectRecords(ctx context.Context) (records []provider.Record, err error) {
	all, err := sandbox.ListEverywhere(ctx, b.state)
	for _, box := range all.Live() {
		records = append(records, supervised.RecordOf(box.Info))
	}
	all.Close()
	return records, err
}

// result prints a value for programs, or else lines for people.
func (b *boxApp) result(value any, lines ...string) (err error) {
	if b.out.JSON {
		return b.JSON(value)
	}
	for _, line := range lines {
		_, err = fmt.Fprintln(b.Out, ui.OneLine(line))
	}
	return err
}

// done is result for a command that only has an effect.
func (b *boxApp) done(value any, format string, args ...any) error {
	if !b.out.JSON && !b.out.Quiet {
		b.Notice("%s", ui.OneLine(fmt.Sprintf(format, args...)))
	}
	return b.result(value)
}

// details is result for one thing with named parts, given as name and value in turn. Empty ones are left out.
func (b *boxApp) details(value any, parts ...any) error {
	var lines []string
	for i := 0; i+1 < len(parts); i += 2 {
		if text := fmt.Sprint(parts[i+1]); text != "" {
			lines = append(lines, fmt.Sprintf("%-10s %s", fmt.Sprint(parts[i], ":"), text))
		}
	}
	return b.result(value, lines...)
}

// listing is result for a table.
func listing[T any](b *boxApp, items []T, header []string, row func(T) []string) error {
	if b.out.JSON {
		return b.JSON(append([]T{}, items...))
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return b.Table(header, rows)
}

// confirm asks only a person: a program means what it says.
func (b *boxApp) confirm(yes bool, question string) error {
	if yes || b.out.JSON || !b.Interactive() {
		return nil
	}
	if yes, err := b.Confirm(ui.OneLine(question), false); yes || err != nil {
		return err
	}
	return errors.New("nothing was changed; answer yes, or add --yes")
}
