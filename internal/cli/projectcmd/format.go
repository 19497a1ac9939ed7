package projectcmd

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
)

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

func checkpointTime(c checkpoint.Checkpoint) string { return c.Time.Local().Format(time.DateTime) }
