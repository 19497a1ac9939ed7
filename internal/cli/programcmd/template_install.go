package programcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/program/template/author"
	"github.com/agentbox-cli/agentbox/internal/program/template/builder"
	"github.com/agentbox-cli/agentbox/internal/program/template/catalog"
	"github.com/agentbox-cli/agentbox/internal/program/template/source"
)

// index fills in what the flags left open.
func (t templateApp) index(index catalog.Index) (catalog.Index, error) {
	index.State, index.Notify = t.state, t.out.Chatter(t.Streams).Notice
	if index.URL != "" { // the variable's token is for the configured index alone
		return index, nil
	}
	config, err := userconfig.Load(t.state)
	if err != nil {
		return index, err
	}
	address, err := config.Get(userconfig.TemplateIndex)
	index.URL, index.Token = address.Text, cmp.Or(index.Token, os.Getenv("AGENTBOX_TEMPLATE_INDEX_TOKEN"))
	return index, err
}

func (t templateApp) searchTemplates() *cobra.Command {
	var flagged catalog.Index
	var tag, status string
	cmd := &cobra.Command{
		Use: "search [WORD...]", Short: "Find templates in your index",
		Example: "  agentbox config set template_index https://example.com/templates.yaml\n  agentbox template search python --tag web",
		RunE: func(cmd *cobra.Command, words []string) error {
			index, err := t.index(flagged)
			if err != nil {
				return err
			}
			entries, err := index.Entries(cmd.Context())
			if err != nil {
				return err
			}
			entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return !e.Matches(strings.Join(words, " "), tag, status) })
			return listing(t.app, entries, []string{"NAME", "STATUS", "SOURCE", "DESCRIPTION"}, func(e catalog.Entry) []string {
				return []string{e.Name, e.Status, e.Place(), e.Description}
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&tag, "tag", "t", "", "list only those with this `TAG`")
	flags.StringVarP(&status, "status", "s", "", "list only those with this `STATUS`, such as official")
	flags.StringVar(&flagged.URL, "index-url", "", "use the index at this `URL`")
	flags.StringVar(&flagged.Token, "token", "", "send this bearer `TOKEN` to the index")
	flags.BoolVar(&flagged.Refresh, "refresh", false, "ask the server, even within the hour")
	return cmd
}

// withFetched downloads a template, given by its place or its name in the index, for as long as use runs.
func (t templateApp) withFetched(ctx context.Context, wanted, alias string, use func(source.Source) error) error {
	index, err := t.index(catalog.Index{})
	if err != nil {
		return err
	}
	place, err := index.Locate(ctx, wanted)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "agentbox-template-")
	if err != nil {
		return err
	}
	defer func() { _ = nofollow.RemoveTree(scratch) }()
	t.out.Chatter(t.Streams).Notice("downloading %q", place)
	dir, err := place.Fetch(ctx, scratch)
	if err != nil {
		return err
	}
	s, err := source.Read(dir, source.Options{Name: alias})
	if err != nil {
		fault := provider.Classify(err)
		fault.Message = place.String() + ": " + strings.ReplaceAll(fault.Message, dir, ".")
		fault.Suggestion = "check the folder after //, or tell its author"
		return fault
	}
	s.Origin = place.String()
	return use(s)
}

func (t templateApp) installTemplate() *cobra.Command {
	var alias, dir string
	var yes, force, downloadOnly bool
	cmd := &cobra.Command{
		Use:     "install OWNER/REPO[//SUBDIR][@REF] | NAME",
		Short:   "Build a template from GitHub, after showing it",
		Example: "  agentbox template install acme/templates//web@v2\n  agentbox template install web --download-only --dir ./web",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.withFetched(cmd.Context(), args[0], alias, func(s source.Source) error {
				if downloadOnly || dir != "" {
					files, err := author.Collect(s.Dir, nil)
					if err != nil {
						return err
					}
					return t.write(files, cmp.Or(dir, s.Manifest.Name), alias, force)
				}
				if err := t.approve(cmd.Context(), s, yes, force); err != nil {
					return err
				}
				// A published file is no secret of the user's.
				return t.build(cmd.Context(), s, builder.Options{WithSecrets: true}, "")
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&alias, "alias", "a", "", "give the template this `NAME`")
	flags.BoolVar(&downloadOnly, "download-only", false, "write its files to a folder of its name, and build nothing")
	flags.StringVar(&dir, "dir", "", "like --download-only, to this `FOLDER`")
	flags.BoolVar(&force, "force", false, "replace files, or a template of that name from elsewhere")
	flags.BoolVarP(&yes, "yes", "y", false, "build without asking")
	return cmd
}

// approve shows all that a stranger's template would run, and asks.
func (t templateApp) approve(ctx context.Context, s source.Source, yes, force bool) error {
	old, exists, err := t.store().Find(s.Manifest.Name)
	if err != nil {
		return err
	}
	withoutRef := func(origin string) string { return strings.Split(origin, "@")[0] }
	if exists && !force && withoutRef(old.Source) != withoutRef(s.Origin) {
		return provider.Invalid(fmt.Sprintf("you have a template %s already, from %q", old.Name, old.Source), "give this one an --alias, or add --force to replace yours")
	}
	if manifest, _ := source.ReadFile(s.Dir, template.FileName); manifest != nil {
		t.preview(template.FileName, manifest)
	}
	t.preview("The build", s.Recipe(string(s.Manifest.Base)))
	t.Notice("this build runs as root in a container with your machine's network: no allowlist, and your local servers in reach")
	if err := t.canAsk(yes, "building "+s.Origin); err != nil {
		return err
	}
	return t.confirm(ctx, yes, "Build it as the template "+s.Manifest.Name+"?")
}
