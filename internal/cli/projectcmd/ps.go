package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func psCommand(app *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ps",
		Short:   "List the running sandboxes of every project",
		Example: "  agentbox ps\n  agentbox ps --json",
		GroupID: command.GroupSandbox,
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
