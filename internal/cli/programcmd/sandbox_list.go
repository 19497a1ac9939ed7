package programcmd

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

func (a *app) shown(record provider.Record, ofProject bool) shownSandbox {
	if ofProject {
		record.Provider = providers.Docker
		return shownSandbox{record, record.Metadata[supervised.ProjectKey]}
	}
	return shownSandbox{Record: record}
}

func (a *app) listCommand() *cobra.Command {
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
			return a.withProviders(func(board *providers.Switchboard) error {
				return a.list(cmd.Context(), board, everywhere, provider.Status(status), limit)
			})
		},
	}
	cmd.Flags().StringVarP(&status, "status", "s", "", "list only those that are `running`, paused or in error")
	cmd.Flags().IntVarP(&limit, "limit", "l", 20, "list at most `N`; 0 lists all")
	cmd.Flags().BoolVar(&everywhere, "all-providers", false, "ask every provider that is set up; one that fails is only a warning")
	return cmd
}

func (a *app) list(ctx context.Context, board *providers.Switchboard, everywhere bool, status provider.Status, limit int) error {
	choose := func(records []provider.Record, ofProjects bool) (chosen []shownSandbox) {
		for _, record := range records {
			if status == "" || record.Status == status {
				chosen = append(chosen, a.shown(record, ofProjects))
			}
		}
		return chosen
	}
	records, err := a.records(ctx, board, everywhere)
	if err != nil {
		return err
	}
	own := choose(records, false)
	if limit > 0 && len(own) > limit {
		a.Notice("these are the newest %d of %d; --limit 0 lists all", limit, len(own))
		own = own[:limit]
	}
	if a.out.Quiet && !a.out.JSON {
		var ids []string
		for _, box := range own {
			ids = append(ids, board.Shown(box.Provider, box.ID))
		}
		return a.result(nil, ids...)
	}
	var ofProjects []shownSandbox
	if usual, _ := board.Usual(); everywhere || usual == providers.Docker {
		if records, err = a.projectRecords(ctx); err != nil {
			a.Notice("%v", err)
		}
		ofProjects = choose(records, true)
	}
	if a.out.JSON {
		return listing(a, slices.Concat(own, ofProjects), nil, nil)
	}
	err = listing(a, own, []string{"ID", "TEMPLATE", "STATUS", "AGE", "ENDS IN"}, func(s shownSandbox) []string {
		return []string{board.Shown(s.Provider, s.ID), s.Template, string(s.Status), ageOf(s.Record), timeLeft(s.Record)}
	})
	if err != nil || len(ofProjects) == 0 {
		return err
	}
	fmt.Fprintln(a.Out, "\nSandboxes of projects:")
	return listing(a, ofProjects, []string{"ID", "PROJECT", "STATUS", "AGE", "NAME"}, func(s shownSandbox) []string {
		return []string{board.Shown(s.Provider, s.ID), s.Project, string(s.Status), ageOf(s.Record), s.Metadata[supervised.NameKey]}
	})
}

func (a *app) records(ctx context.Context, board *providers.Switchboard, everywhere bool) ([]provider.Record, error) {
	if everywhere {
		return board.ListEverywhere(ctx, func(id string, err error) { a.Notice("%s", ui.OneLine("left out "+id+": "+err.Error())) })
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

func (a *app) infoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info ID", Short: "Describe a sandbox", Example: "  agentbox sandbox info $id --json", Args: cobra.ExactArgs(1)}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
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
		shown := a.shown(record, isProject(box))
		return a.details(shown, "ID", record.ID, "Provider", shown.Provider, "Template", record.Template, "Status", record.Status,
			"Started", timeText(record.Started), "Ends in", timeLeft(record), "CPUs", cpus, "Memory", memory,
			"Metadata", strings.Join(metadata, " "))
	})
}

func (a *app) capabilitiesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "capabilities ID", Short: "List what a sandbox supports", Example: "  agentbox sandbox capabilities $id", Args: cobra.ExactArgs(1)}
	return a.onSandbox(cmd, func(_ context.Context, box provider.Sandbox, _ []string) error {
		var names []string
		for _, feature := range provider.Features() {
			if provider.Require(box, feature) == nil && (!isProject(box) || supervised.ProjectsHave(feature)) {
				names = append(names, string(feature))
			}
		}
		return a.result(map[string]any{"sandbox_id": box.ID(), "capabilities": names}, names...)
	})
}
