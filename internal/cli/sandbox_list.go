package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

// shownSandbox is a record as --json prints it.
type shownSandbox struct {
	provider.Record
	Provider string `json:"provider"`
	// Project is set for a project's sandbox only.
	Project string `json:"project,omitempty"`
}

func isProject(box provider.Sandbox) bool {
	_, is := box.(*supervised.Project)
	return is
}

func (b *boxApp) shown(record provider.Record, ofProject bool) shownSandbox {
	if ofProject {
		return shownSandbox{record, providers.Default, record.Metadata[supervised.ProjectKey]}
	}
	return shownSandbox{Record: record, Provider: cmp.Or(b.provider, providers.Default)}
}

func (b *boxApp) listCommand() *cobra.Command {
	var status string
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the sandboxes, newest first, and then those of projects",
		Example: "  agentbox sandbox list\n  agentbox sandbox list --status paused --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			known := []provider.Status{"", provider.Creating, provider.Running, provider.Paused, provider.Failed}
			if !slices.Contains(known, provider.Status(status)) {
				return provider.Invalid(fmt.Sprintf("%q is no status", status), "use running, paused or error")
			} else if limit < 0 {
				return provider.Invalid("the limit is below 0", "use 0 to list all")
			}
			return b.withProvider(cmd.Context(), func(p provider.Provider) error { return b.list(cmd.Context(), p, provider.Status(status), limit) })
		},
	}
	cmd.Flags().StringVarP(&status, "status", "s", "", "list only those that are `running`, paused or in error")
	cmd.Flags().IntVarP(&limit, "limit", "l", 20, "list at most `N`; 0 lists all")
	return cmd
}

func (b *boxApp) list(ctx context.Context, p provider.Provider, status provider.Status, limit int) error {
	choose := func(records []provider.Record, ofProjects bool) (chosen []shownSandbox) {
		for _, record := range records {
			if status == "" || record.Status == status {
				chosen = append(chosen, b.shown(record, ofProjects))
			}
		}
		return chosen
	}
	records, err := p.List(ctx)
	if err != nil {
		return err
	}
	own := choose(records, false)
	if limit > 0 && len(own) > limit {
		b.Notice("these are the newest %d of %d; --limit 0 lists all", limit, len(own))
		own = own[:limit]
	}
	if b.out.Quiet && !b.out.JSON {
		var ids []string
		for _, box := range own {
			ids = append(ids, box.ID)
		}
		return b.result(nil, ids...)
	}
	if records, err = b.projectRecords(ctx); err != nil {
		b.Notice("%v", err)
	}
	ofProjects := choose(records, true)
	if b.out.JSON {
		return listing(b, slices.Concat(own, ofProjects), nil, nil)
	}
	err = listing(b, own, []string{"ID", "TEMPLATE", "STATUS", "AGE", "ENDS IN"}, func(s shownSandbox) []string {
		return []string{s.ID, s.Template, string(s.Status), units.HumanDuration(time.Since(s.Started)), timeLeft(s.Record)}
	})
	if err != nil || len(ofProjects) == 0 {
		return err
	}
	fmt.Fprintln(b.Out, "\nSandboxes of projects:")
	return listing(b, ofProjects, []string{"ID", "PROJECT", "STATUS", "AGE", "NAME"}, func(s shownSandbox) []string {
		return []string{s.ID, s.Project, string(s.Status), units.HumanDuration(time.Since(s.Started)), s.Metadata[supervised.NameKey]}
	})
}

func timeLeft(record provider.Record) string {
	if record.Ends.IsZero() {
		return ""
	}
	return max(time.Until(record.Ends), 0).Round(time.Second).String()
}

func (b *boxApp) infoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info ID", Short: "Describe a sandbox", Example: "  agentbox sandbox info $id --json", Args: cobra.ExactArgs(1)}
	return b.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		record, err := box.Record(ctx)
		if err != nil {
			return err
		}
		var metadata []string
		for _, name := range slices.Sorted(maps.Keys(record.Metadata)) {
			metadata = append(metadata, name+"="+record.Metadata[name])
		}
		var cpus, memory string
		if record.CPUs > 0 {
			cpus = fmt.Sprint(record.CPUs)
		}
		if record.MemoryMB > 0 {
			memory = fmt.Sprint(record.MemoryMB, " MiB")
		}
		shown := b.shown(record, isProject(box))
		return b.details(shown, "ID", record.ID, "Provider", shown.Provider, "Template", record.Template, "Status", record.Status,
			"Started", record.Started.Local().Format(time.DateTime), "Ends in", timeLeft(record), "CPUs", cpus, "Memory", memory,
			"Metadata", strings.Join(metadata, " "))
	})
}

func (b *boxApp) capabilitiesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "capabilities ID", Short: "List what a sandbox supports", Example: "  agentbox sandbox capabilities $id", Args: cobra.ExactArgs(1)}
	return b.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		return b.withProvider(ctx, func(p provider.Provider) error {
			var names []string
			for _, feature := range p.Features() {
				if !isProject(box) || supervised.ProjectsHave(feature) {
					names = append(names, string(feature))
				}
			}
			return b.result(map[string]any{"sandbox_id": box.ID(), "capabilities": names}, names...)
		})
	})
}
