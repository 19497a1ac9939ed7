package programcmd

import (
	"fmt"
	"os"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// result prints a value for programs, or else lines for people.
func (a *app) result(value any, lines ...string) (err error) {
	if a.out.JSON {
		return a.JSON(value)
	}
	for _, line := range lines {
		_, err = fmt.Fprintln(a.Out, ui.OneLine(line))
	}
	return err
}

// done is result for a command that only has an effect.
func (a *app) done(value any, format string, args ...any) error {
	if !a.out.JSON && !a.out.Quiet {
		a.Notice("%s", ui.OneLine(fmt.Sprintf(format, args...)))
	}
	return a.result(value)
}

// details is result for one thing with named parts, given as name and value in turn. Empty ones are left out.
func (a *app) details(value any, parts ...any) error {
	var lines []string
	for i := 0; i+1 < len(parts); i += 2 {
		if text := fmt.Sprint(parts[i+1]); text != "" {
			lines = append(lines, fmt.Sprintf("%-10s %s", fmt.Sprint(parts[i], ":"), text))
		}
	}
	return a.result(value, lines...)
}

// listing is result for a table.
func listing[T any](a *app, items []T, header []string, row func(T) []string) error {
	if a.out.JSON {
		return a.JSON(append([]T{}, items...))
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return a.Table(header, rows)
}

// timeText is empty for a time that a provider does not tell.
func timeText(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.Local().Format(time.DateTime)
}

func bytesText[T int64 | uint64](bytes T) string { return units.BytesSize(float64(bytes)) }

// Report shows the error of the command that ran, and returns the exit status.
func Report(streams ui.Streams, cmd *cobra.Command, err error) int {
	if cmd != nil && cmd.HasParent() && cmd.Flag("ci") != nil {
		return console.Of(os.Args[1:]).Report(streams, err)
	}
	return streams.Report(err)
}
