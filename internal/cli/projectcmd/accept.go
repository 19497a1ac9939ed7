package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

type acceptOptions struct{ yes, list, asJSON, discard bool }

func acceptCommand(app *app) *cobra.Command {
	var options acceptOptions
	cmd := &cobra.Command{
		Use:   "accept [PATH...]",
		Short: "Show what was set aside after a session, and put it back",
		Long: "Git, agents, editors and shells on the host take commands from some of a project's files.\n" +
			"New content that a sandbox may have written to one is set aside. This shows each change\n" +
			"and asks whether to put it back. A PATH limits that to a file or a folder.",
		Example: "  agentbox accept --yes .vscode/tasks.json\n  agentbox accept\n  agentbox accept --discard",
		GroupID: command.GroupSafety,
		RunE: func(cmd *cobra.Command, paths []string) error {
			p, err := app.project()
			if err != nil {
				return err
			}
			guard := sweep.New(app.state, p)
			items, err := guard.List()
			if err == nil {
				items, err = itemsAt(p, items, paths)
			}
			switch {
			case err != nil:
				return err
			case options.asJSON:
				return app.JSON(append([]sweep.Item{}, items...))
			case len(items) == 0:
				app.Notice("nothing is set aside")
			}
			return options.review(cmd.Context(), app, guard, items)
		},
	}
	cmd.Flags().BoolVarP(&options.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&options.list, "list", false, "only show the changes")
	cmd.Flags().BoolVar(&options.asJSON, "json", false, "only show the changes, as JSON")
	cmd.Flags().BoolVar(&options.discard, "discard", false, "delete the changes instead")
	cmd.MarkFlagsMutuallyExclusive("list", "json", "yes")
	cmd.MarkFlagsMutuallyExclusive("list", "json", "discard")
	return cmd
}

func (o acceptOptions) review(ctx context.Context, app *app, guard *sweep.Guard, items []sweep.Item) error {
	question, flags := "Put it back?", "--yes"
	if o.discard {
		question, flags = "Delete this change?", "--discard --yes"
	}
	var errs []error
	for _, item := range items {
		fmt.Fprintf(app.Out, "%s\n%s\n", item.Heading(), ui.Printable(item.Diff))
		yes := o.yes
		if !yes && !o.list && app.Interactive() {
			yes, _ = app.Confirm(ctx, question, false) // a terminal that is gone means no
		}
		if ctx.Err() != nil {
			return errors.Join(append(errs, ctx.Err())...)
		}
		if yes && o.discard {
			errs = append(errs, guard.Discard(item))
		} else if yes {
			notice, err := guard.Accept(item)
			if errs = append(errs, err); err == nil {
				app.Notice("%s", notice)
			}
		}
	}
	if len(items) > 0 && !o.yes && !o.list && !app.Interactive() {
		return fmt.Errorf("%w, so nothing has changed; after reading the above, run `agentbox accept %s`", ui.ErrNoTerminal, flags)
	}
	return errors.Join(errs...)
}

// itemsAt returns the items at or below the paths, or all of them.
func itemsAt(p project.Project, items []sweep.Item, paths []string) ([]sweep.Item, error) {
	if len(paths) == 0 {
		return items, nil
	}
	chosen := map[string]bool{}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		absolute = filepath.Join(hostpath.RealPath(filepath.Dir(absolute)), filepath.Base(absolute))
		found := false
		for _, item := range items {
			if item.Path == path || hostpath.Contains(absolute, filepath.Join(p.Root, item.Path)) {
				chosen[item.Path], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("nothing is set aside at %s; `agentbox accept --list` shows what is", path)
		}
	}
	return slices.DeleteFunc(items, func(item sweep.Item) bool { return !chosen[item.Path] }), nil
}
