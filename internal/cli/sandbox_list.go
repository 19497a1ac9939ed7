package cli

import (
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
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// shownSandbox is a record as --json prints it.
type shownSandbox struct {
	provider.Record
	// Project is set for a project's sandbox only.
	Project string `json:"project,omitempty"`
}

func isProject(box provider.Sandbox) bool {
	_, is := box.(*supervised.Project)
	return is
}

func (b *boxApp) shown(record provider.Record, ofProject bool) shownSandbox {
	if ofProject {
		record.Provider = providers.Docker
		return shownSandbox{record, record.Metadata[supervised.ProjectKey]}
	}
	return shownSandbox{Record: record}
}

func (b *boxApp) listCommand() *cobra.Command {
	var status string
	var limit int
	var everywhere bool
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
			return b.withProviders(func(board *providers.Switchboard) error {
				return b.list(cmd.Context(), board, everywhere, provider.Status(status), limit)
			})
		},
	}
	cmd.Flags().StringVarP(&status, "status", "s", "", "list only those that are `running`, paused or in error")
	cmd.Flags().IntVarP(&limit, "limit", "l", 20, "list at most `N`; 0 lists all")
	cmd.Flags().BoolVar(&everywhere, "all-providers", false, "ask every provider that is set up; one that fails is only a warning")
	return cmd
}

func (b *boxApp) list(ctx context.Context, board *providers.Switchboard, everywhere bool, status provider.Status, limit int) error {
	choose := func(records []provider.Record, ofProjects bool) (chosen []shownSandbox) {
		for _, record := range records {
			if status == "" || record.Status == status {
				chosen = append(chosen, b.shown(record, ofProjects))
			}
		}
		return chosen
	}
	records, err := b.records(ctx, board, everywhere)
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
			ids = append(ids, board.Shown(box.Provider, box.ID))
		}
		return b.result(nil, ids...)
	}
	var ofProjects []shownSandbox
	if usual, _ := board.Usual(); everywhere || usual == providers.Docker {
		if records, err = b.projectRecords(ctx); err != nil {
			b.Notice("%v", err)
		}
		ofProjects = choose(records, true)
	}
	if b.out.JSON {
		return listing(b, slices.Concat(own, ofProjects), nil, nil)
	}
	err = listing(b, own, []string{"ID", "TEMPLATE", "STATUS", "AGE", "ENDS IN"}, func(s shownSandbox) []string {
		return []string{board.Shown(s.Provider, s.ID), s.Template, string(s.Status), ageOf(s.Record), timeLeft(s.Record)}
	})
	if err != nil || len(ofProjects) == 0 {
		return err
	}
	fmt.Fprintln(b.Out, "\nSandboxes of projects:")
	return listing(b, ofProjects, []string{"ID", "PROJECT", "STATUS", "AGE", "NAME"}, func(s shownSandbox) []string {
		return []string{board.Shown(s.Provider, s.ID), s.Project, string(s.Status), ageOf(s.Record), s.Metadata[supervised.NameKey]}
	})
}

func (b *boxApp) records(ctx context.Context, board *providers.Switchboard, everywhere bool) ([]provider.Record, error) {
	if everywhere {
		return board.ListEverywhere(ctx, func(id string, err error) { b.Notice("%s", ui.OneLine("left out "+id+": "+err.Error())) })
	}
	opened, err := board.Open(ctx, providers.Choice{})
	if err != nil {
		return nil, err
	}
	return opened.List(ctx)
}

func ageOf(record provider.Record) string {
	if record.Started.IsZero() {
		return ""
	}
	return units.HumanDuration(time.Since(record.Started))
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
	return b.onSandbox(cmd, func(_ context.Context, box provider.Sandbox, _ []string) error {
		var names []string
		for _, feature := range provider.Features() {
			if provider.Require(box, feature) == nil && (!isProject(box) || supervised.ProjectsHave(feature)) {
				names = append(names, string(feature))
			}
		}
		return b.result(map[string]any{"sandbox_id": box.ID(), "capabilities": names}, names...)
	})
}
