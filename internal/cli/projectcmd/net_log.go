package projectcmd

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func netLogCommand(app *app) *cobra.Command {
	var follow, asJSON bool
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Show the project's allowed and refused connections",
		Example: "  agentbox net log\n  agentbox net log -f --json | jq 'select(.result == \"refused\")'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return showNetLog(cmd.Context(), app, follow, asJSON)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep showing new connections")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}

// netLogColumns has fixed widths, so that followed lines stay aligned.
const netLogColumns = "%-19s  %-7s  %-36s  %5v  %8s  %8s  %s\n"

func showNetLog(ctx context.Context, app *app, follow, asJSON bool) error {
	p, err := app.project()
	if err != nil {
		return err
	}
	entries, reader, err := netlog.Of(app.state.Project(p.ID)).Open()
	if err != nil {
		return fmt.Errorf("cannot read the network log: %w", err)
	}
	defer reader.Close()

	show := func(entry netlog.Entry) error { return app.JSONLine(entry) }
	if !asJSON {
		if len(entries) == 0 && !follow {
			app.Notice("this project's sandboxes have made no connection yet")
			return nil
		}
		fmt.Fprintf(app.Out, netLogColumns, "TIME", "RESULT", "HOST", "PORT", "SENT", "RECEIVED", "NOTE")
		show = func(entry netlog.Entry) error { return printNetLogEntry(app, entry) }
	}
	for _, entry := range entries {
		if err := show(entry); err != nil {
			return err
		}
	}
	if !follow {
		return nil
	}
	return reader.Follow(ctx, show)
}

func printNetLogEntry(app *app, entry netlog.Entry) error {
	note := entry.Reason
	if entry.Open && note == "" {
		note = "still open"
	}
	size := func(bytes int64) string { return units.HumanSizeWithPrecision(float64(bytes), 3) }
	_, err := fmt.Fprintf(app.Out, netLogColumns, entry.Time.Local().Format(time.DateTime), entry.Result,
		ui.OneLine(entry.Host), entry.Port, size(entry.Sent), size(entry.Received), ui.OneLine(note))
	return err
}
