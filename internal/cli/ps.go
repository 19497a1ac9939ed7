package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func init() { register(psCommand) }

func psCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ps",
		Short:   "List the running sandboxes of every project",
		Example: "  agentbox ps\n  agentbox ps --json",
		GroupID: groupSandbox,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, listErr := sandbox.ListEverywhere(cmd.Context(), app.state)
			defer all.Close()
			live := all.Live()
			rows := make([]sandboxRow, len(live))
			var measuring sync.WaitGroup
			for i, box := range live {
				measuring.Go(func() { rows[i] = measure(cmd.Context(), box) })
			}
			measuring.Wait()
			if asJSON {
				return errors.Join(listErr, app.JSON(rows))
			}
			var cells [][]string
			for _, row := range rows {
				cells = append(cells, row.cells())
			}
			return errors.Join(listErr, app.Table([]string{"ID", "PROJECT", "BRANCH", "SESSIONS", "AGE", "CPU", "MEMORY", "PORTS", "NAME"}, cells))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type sandboxRow struct {
	wire.Info
	wire.Usage
	Branch string `json:"branch"`
}

func measure(ctx context.Context, box *sandbox.Sandbox) sandboxRow {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	row := sandboxRow{Info: box.Info}
	row.Detached = append([]wire.Detached{}, row.Detached...)
	if repo, found := hostgit.Find(box.Project); found {
		row.Branch = repo.Branch(ctx)
	}
	row.Usage, _ = box.Usage(ctx) // one that is starting or stuck is listed without it
	return row
}

func (r sandboxRow) cells() []string {
	id := "starting"
	if r.Ready {
		id = fmt.Sprintf("%.12s", r.ID)
	}
	var detached, ports []string
	for _, session := range r.Detached {
		detached = append(detached, session.ID)
	}
	sessions := fmt.Sprint(r.Sessions)
	if len(detached) > 0 {
		sessions += " (detached: " + strings.Join(detached, ", ") + ")"
	}
	for _, port := range r.Ports {
		ports = append(ports, port.String())
	}
	return []string{
		id, fromHome(r.Project), orDash(fmt.Sprintf("%.40s", r.Branch)), sessions, age(time.Since(r.Created)),
		cell(r.CPUPercent, func(percent float64) string { return fmt.Sprintf("%.0f%%", percent) }),
		cell(r.MemoryBytes, func(size int64) string { return units.BytesSize(float64(size)) }),
		orDash(strings.Join(ports, ", ")), r.Name,
	}
}

// fromHome shortens a path as a shell would take it.
func fromHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, home+"/") {
		return "~" + strings.TrimPrefix(path, home)
	}
	return path
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%dh", d/time.Hour)
}

func orDash(text string) string { return cmp.Or(text, "-") }

// cell formats a figure that may be unknown.
func cell[T any](value *T, format func(T) string) string {
	if value == nil {
		return orDash("")
	}
	return format(*value)
}
