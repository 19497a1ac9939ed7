package programcmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/program/template/builder"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// templateApp is what the commands below `template` share.
type templateApp struct{ *app }

func templateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "template",
		Short:   "Write, build and share what throwaway sandboxes start from",
		Example: "  agentbox template init web\n  agentbox template build web\n  agentbox sandbox create --template web",
		GroupID: command.GroupProgram,
	}
	a.out = programFlags(cmd)
	t := templateApp{a}
	cmd.AddCommand(
		t.initTemplate(), t.buildTemplate(), t.listTemplates(), t.describeTemplate(), t.deleteTemplate(), t.pushTemplate(), t.installTemplate(), t.searchTemplates(),
	)
	return cmd
}

func (t templateApp) store() template.Store { return template.Store{State: t.state} }

func (a *app) completeTemplates(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return template.Store{State: a.state}.Names(), cobra.ShellCompDirectiveNoFileComp
}

func (t templateApp) withBuilder(ctx context.Context, use func(builder.Builder) error) error {
	docker, err := providers.Engine(ctx, t.state)
	if err != nil {
		return provider.WithCode(provider.CodeConnection, err)
	}
	defer docker.Close()
	return use(builder.Builder{Store: t.store(), Engine: docker, Streams: t.out.Chatter(t.Streams)})
}

// own returns a template that the user built.
func (t templateApp) own(name string) (template.Built, error) {
	if name == provider.DefaultTemplate {
		return template.Built{}, provider.Invalid("the template base is built in", "name one that you built")
	}
	return t.store().Get(name)
}

// canAsk refuses to go on with no consent, where nobody can give it.
func (t templateApp) canAsk(yes bool, what string) error {
	if yes || t.Interactive() && !t.out.JSON {
		return nil
	}
	return provider.Invalid(what+" needs your consent, and there is no terminal to ask on", "add --yes")
}

// preview shows somebody else's text, set off from ours, even under --quiet.
func (t templateApp) preview(title string, text []byte) {
	fmt.Fprintf(t.Err, "%s:\n  | %s\n\n", ui.OneLine(title), strings.ReplaceAll(ui.Printable(strings.TrimSpace(string(text))), "\n", "\n  | "))
}

func (t templateApp) listTemplates() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List your templates", Example: "  agentbox template list --json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			all, err := t.store().List()
			if err != nil {
				return err
			} else if t.out.Quiet && !t.out.JSON {
				return t.result(nil, append([]string{provider.DefaultTemplate}, t.store().Names()...)...)
			}
			return listing(t.app, all, []string{"NAME", "VERSION", "BUILT", "DESCRIPTION"}, func(built template.Built) []string {
				return []string{built.Name, string(built.Version), builtAt(built), built.Description}
			})
		},
	}
}

func builtAt(built template.Built) string {
	if built.Time.IsZero() {
		return ""
	}
	return built.Time.Format(time.DateTime)
}

func (t templateApp) describeTemplate() *cobra.Command {
	return &cobra.Command{
		Use: "info NAME", Short: "Describe a template", Example: "  agentbox template info web", Args: cobra.ExactArgs(1), ValidArgsFunction: t.completeTemplates,
		RunE: func(_ *cobra.Command, args []string) error {
			built, err := t.store().Get(args[0])
			if err != nil {
				return err
			}
			var limits []string
			if built.Resources.CPUs > 0 {
				limits = append(limits, fmt.Sprint(built.Resources.CPUs, " CPU"))
			}
			if built.Resources.MemoryMB > 0 {
				limits = append(limits, fmt.Sprint(built.Resources.MemoryMB, " MiB"))
			}
			return t.details(built,
				"name", built.Name, "version", built.Version, "about", built.Description, "author", built.Author, "source", built.Source,
				"base", built.Base, "image", built.Image, "built", builtAt(built), "env", strings.Join(built.Env.Pairs(), " "),
				"ports", strings.Trim(fmt.Sprint(built.Ports), "[]"), "limits", strings.Join(limits, ", "),
				"start", built.Start, "ready", built.Ready, "commands", strings.Join(built.Commands.Names(), ", "))
		},
	}
}

func (t templateApp) deleteTemplate() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "delete NAME", Short: "Remove a template and its image, but not its folder", Example: "  agentbox template delete web --yes",
		Args: cobra.ExactArgs(1), ValidArgsFunction: t.completeTemplates,
		RunE: func(cmd *cobra.Command, args []string) error {
			built, err := t.own(args[0])
			if err == nil {
				err = t.confirm(cmd.Context(), yes, "Delete the template "+built.Name+"?")
			}
			if err == nil {
				err = t.withBuilder(cmd.Context(), func(b builder.Builder) error { return b.Delete(cmd.Context(), built) })
			}
			if err != nil {
				return err
			}
			return t.done(map[string]string{"deleted": built.Name}, "deleted the template %s", built.Name)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (t templateApp) pushTemplate() *cobra.Command {
	return &cobra.Command{
		Use: "push NAME IMAGE", Short: "Send a template to a registry, with Docker's login",
		Long:    "Send a template to a registry, with Docker's login.\n\nThe image carries the template's variables and commands, so others can use it as their --template.",
		Example: "  agentbox template push web registry.example.com/team/web:1", Args: cobra.ExactArgs(2), ValidArgsFunction: t.completeTemplates,
		RunE: func(cmd *cobra.Command, args []string) error {
			built, err := t.own(args[0])
			if err == nil {
				err = t.withBuilder(cmd.Context(), func(b builder.Builder) error { return b.Push(cmd.Context(), built, args[1]) })
			}
			if err != nil {
				return err
			}
			return t.result(map[string]string{"name": built.Name, "image": args[1]}, args[1])
		},
	}
}
