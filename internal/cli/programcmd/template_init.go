package programcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/program/template/author"
	"github.com/agentbox-cli/agentbox/internal/program/template/source"
)

// templateInit holds the flags of `template init`.
type templateInit struct {
	templateApp
	starter, from, name, dir string
	adopt, hint, agent       string
	list, force, dryRun, yes bool
}

func (t templateApp) initTemplate() *cobra.Command {
	i := &templateInit{templateApp: t}
	cmd := &cobra.Command{
		Use:   "init [DIR | \"DESCRIPTION\"]",
		Short: "Write a new template, or have an agent write it",
		Long: `Write a new template, or have an agent write it.

An argument with a space in it is a description, unless such a folder exists or you give --template or --from.
The agent works in a sandbox, on a copy without secret files, and you see its result before it is written.`,
		Example: "  agentbox template init scripts --template python\n  agentbox template init \"Postgres 17 with PostGIS\" --dir db\n  agentbox template init --adopt ./api --dry-run",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return i.run(cmd.Context(), append(args, "")[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&i.starter, "template", "t", "", "start from this `STARTER`: "+strings.Join(author.Starters(), ", ")+" (default minimal)")
	flags.StringVar(&i.from, "from", "", "copy the template at `SOURCE`: a folder, owner/repo[//subdir][@ref], or a name in the index")
	flags.StringVar(&i.adopt, "adopt", "", "have an agent write a template for the project in `DIR`")
	flags.BoolVar(&i.list, "list", false, "list the starters")
	flags.StringVar(&i.name, "name", "", "give the template this `NAME`")
	flags.StringVar(&i.dir, "dir", "", "write to this `FOLDER`")
	flags.StringVar(&i.hint, "hint", "", "also tell the agent this `TEXT`")
	flags.StringVar(&i.agent, "agent", "", "use the installed agent with this `NAME`")
	flags.BoolVar(&i.dryRun, "dry-run", false, "list the files that the agent would see, and do nothing")
	flags.BoolVar(&i.force, "force", false, "replace files that exist")
	flags.BoolVarP(&i.yes, "yes", "y", false, "write the agent's result without asking")
	cmd.MarkFlagsMutuallyExclusive("template", "from", "adopt", "list")
	_ = cmd.RegisterFlagCompletionFunc("template", cobra.FixedCompletions(author.Starters(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("agent", command.CompleteAgents(t.state))
	return cmd
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (i *templateInit) run(ctx context.Context, argument string) error {
	switch {
	case i.list:
		return i.result(author.Starters(), author.Starters()...)
	case i.adopt != "" || i.starter+i.from == "" && strings.ContainsAny(argument, " \n") && !isFolder(argument):
		return i.withAgent(ctx, strings.TrimSpace(argument+"\n"+i.hint))
	case i.dryRun || i.hint+i.agent != "":
		return provider.Invalid("--dry-run, --hint and --agent are for an agent", "describe the template in several words, or give --adopt DIR")
	}
	dir, err := filepath.Abs(cmp.Or(i.dir, argument, "."))
	if err != nil {
		return err
	}
	write := func(files author.Files, err error) error {
		if err != nil {
			return err
		}
		return i.write(files, dir, cmp.Or(i.name, source.NameFor(dir)), i.force)
	}
	switch {
	case i.from == "":
		return write(author.Starter(cmp.Or(i.starter, "minimal")))
	case isFolder(i.from):
		if _, err := source.Read(i.from, source.Options{}); err != nil {
			return err
		}
		return write(author.Visible(i.from, i.state))
	}
	return i.withFetched(ctx, i.from, "", func(s source.Source) error { return write(author.Collect(s.Dir, nil)) })
}

func (i *templateInit) withAgent(ctx context.Context, wish string) (err error) {
	task, dir := author.Task{Wish: wish}, cmp.Or(i.dir, i.adopt, ".")
	if i.adopt != "" {
		if task.Given, err = author.Visible(i.adopt, i.state); err != nil {
			return err
		}
	}
	if i.dryRun {
		i.out.Chatter(i.Streams).Notice("the agent would see your words and %d files", len(task.Given))
		return i.result(map[string][]string{"files": append([]string{}, task.Given.Names()...)}, task.Given.Names()...)
	}
	// All that can be refused is refused before the agent's work is paid for.
	if task.Agent, err = author.PickAgent(i.state, i.agent); err != nil {
		return err
	}
	if err := cmp.Or(author.Files{}.Rename(cmp.Or(i.name, "unnamed")), author.CheckFree(dir, i.force, template.FileName), i.canAsk(i.yes, "an agent's template")); err != nil {
		return err
	}
	if i.adopt != "" {
		if err := i.confirm(ctx, i.yes, fmt.Sprintf("Let %s read %d files of %s? --dry-run lists them.", task.Agent.Name, len(task.Given), i.adopt)); err != nil {
			return err
		}
	}
	chatter := i.out.Chatter(i.Streams)
	chatter.Notice("%s is writing the template in a sandbox", task.Agent.Name)
	files, err := task.Run(ctx, chatter, i.state)
	if err != nil {
		return err
	}
	for _, name := range files.Names() {
		title := filepath.Join(dir, name)
		if author.CheckFree(dir, false, name) != nil {
			title += ", in place of yours"
		}
		i.preview(title, files[name].Data)
	}
	if err := i.confirm(ctx, i.yes, "Write "+strings.Join(files.Names(), " and ")+"?"); err != nil {
		return err
	}
	return i.write(files, dir, i.name, i.force || !i.yes)
}

// write saves a template's files, under another name unless that is empty.
func (t templateApp) write(files author.Files, dir, name string, force bool) error {
	if name != "" {
		if err := files.Rename(name); err != nil {
			return err
		}
	}
	if err := files.Write(dir, force); err != nil {
		return err
	}
	return t.done(map[string]any{"dir": dir, "files": files.Names()}, "wrote the template to %s; read it, and run `agentbox template build` there", dir)
}
