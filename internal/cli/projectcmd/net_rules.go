package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/network/egress"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func netAllowCommand(app *app) *cobra.Command {
	return netRuleCommand(app, netrule.Allow, &cobra.Command{
		Use:   "allow HOST...",
		Short: "Let sandboxes reach a host, from now on",
		Long: "Let sandboxes reach a host, from now on. Running sandboxes follow at once.\n" +
			"HOST is a name, a *.wildcard or an address. With no :port it means ports 80 and 443.",
		Example: "  agentbox net allow docs.example.com db.example.com:5432\n  agentbox net allow --global '*.example.org'",
	})
}

func netDenyCommand(app *app) *cobra.Command {
	return netRuleCommand(app, netrule.Deny, &cobra.Command{
		Use:   "deny HOST...",
		Short: "Keep sandboxes from a host, and cut their connections to it",
		Long: "Keep sandboxes from a host, whatever the project's files allow, and cut their connections to it.\n" +
			"With no :port it means every port. A session's end no longer lists the host as refused.",
		Example: "  agentbox net deny gist.github.com",
	})
}

// forget takes a choice back, where the other actions make one.
const forget netrule.Action = "forget"

func netForgetCommand(app *app) *cobra.Command {
	return netRuleCommand(app, forget, &cobra.Command{
		Use:     "forget HOST...",
		Short:   "Take back a `net allow` or `net deny`",
		Example: "  agentbox net forget docs.example.com",
	})
}

func netRuleCommand(app *app, action netrule.Action, cmd *cobra.Command) *cobra.Command {
	global := cmd.Flags().Bool("global", false, "for every project, not only this one")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, hosts []string) (err error) {
		if len(hosts) == 0 {
			return ui.UsageError{Err: fmt.Errorf("name a host, as in `%s example.com`", cmd.CommandPath())}
		}
		rules := make([]netrule.Rule, len(hosts))
		for i, host := range hosts {
			if rules[i], err = netrule.ParseRule(host); err == nil && action == netrule.Allow {
				err = egress.CheckAllowable(rules[i])
			}
			if err != nil {
				return ui.UsageError{Err: err}
			}
		}
		return changeNetRules(cmd.Context(), app, action, rules, *global)
	}
	return cmd
}

func changeNetRules(ctx context.Context, app *app, action netrule.Action, rules []netrule.Rule, global bool) error {
	p, outside := app.project()
	store, scope := netrule.GlobalStore(app.state), "every project"
	if !global {
		if errors.Is(outside, project.ErrNotFound) {
			return fmt.Errorf("%w, or add --global", outside)
		} else if outside != nil {
			return outside
		}
		store, scope = netrule.ProjectStore(app.state.Project(p.Main().ID)), "this project"
	}
	var err error
	if action == forget {
		err = store.Remove(rules)
	} else {
		err = store.Add(action, rules)
	}
	if errors.Is(err, netrule.ErrNoChoice) {
		return fmt.Errorf("%w for %s; see `agentbox net list`", err, scope)
	} else if err != nil {
		return err
	}
	done := map[netrule.Action]string{netrule.Allow: "Allowed", netrule.Deny: "Denied", forget: "Forgot the rule for"}[action]
	for _, rule := range rules {
		fmt.Fprintf(app.Out, "%s %s in %s.\n", done, rule, scope)
	}
	if outside == nil && action != forget {
		warnIfOverruled(ctx, app, p, action, rules, global)
	}
	return nil
}

// warnIfOverruled tells when a saved choice will not do in this project what the user expects.
func warnIfOverruled(ctx context.Context, app *app, p project.Project, action netrule.Action, rules []netrule.Rule, global bool) {
	// Broken project files are for `run` to report.
	switch network, _ := supervisor.InspectNetwork(ctx, app.state, p); {
	case network.Bypassed:
		app.Notice("this has no effect here while the project's files give the sandbox a network_mode")
	case network.Mode == string(settings.None) && action == netrule.Allow:
		app.Notice("this has no effect here while x-agentbox.network.mode is none; change that in .agentbox/local.yml")
	}
	if !global {
		return
	}
	own, _ := netrule.ProjectStore(app.state.Project(p.Main().ID)).Read()
	for _, choice := range own {
		if choice.Action != action && slices.ContainsFunc(rules, choice.Rule.Overlaps) {
			app.Notice("this project's own `net %s %s` comes first here; take it back with `agentbox net forget '%[2]s'`", choice.Action, choice.Rule)
		}
	}
}
