// Package doctor checks what a sandbox needs from the machine and the project.
// It contacts nothing but the engine and the user's proxy.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// patience bounds each check, since an engine or proxy that hangs is one of the faults to find.
const patience = 30 * time.Second

// Status is the outcome of a check.
type Status string

// Only Failed makes the report fail.
const (
	Passed  Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report has the same checks, in the same order, whatever they find.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// exam holds what earlier checks found out. A field stays empty if its check did not pass.
type exam struct {
	state   state.Dir
	dir     string
	engine  *engine.Engine
	facts   engine.Facts
	project project.Project
	image   string
}

// Examine checks the machine, and the project around dir if there is one.
func Examine(ctx context.Context, st state.Dir, dir string) Report {
	e := &exam{state: st, dir: dir}
	var checks []Check
	for _, step := range []struct {
		name string
		run  func(context.Context) Check
	}{
		{"engine", e.checkEngine},
		{"limits", e.checkLimits},
		{"config", e.checkConfig},
		{"image", e.checkImage},
		{"file sharing", e.checkSharing},
		{"agents", e.checkAgents},
		{"proxy", checkProxy},
		{"authorities", checkAuthorities},
	} {
		bounded, cancel := context.WithTimeout(ctx, patience)
		check := step.run(bounded)
		cancel()
		check.Name = step.name
		checks = append(checks, check)
	}
	if e.engine != nil {
		_ = e.engine.Close()
	}
	return Report{OK: !slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Failed }), Checks: checks}
}

func passed(format string, args ...any) Check {
	return Check{Status: Passed, Detail: fmt.Sprintf(format, args...)}
}

func skipped(why string) Check { return Check{Status: Skipped, Detail: why} }

// failed takes the fix from the error if that ends in its next step, as agentbox's own do.
func failed(err error, otherwise string) Check {
	text := err.Error()
	if cause, command, found := strings.Cut(text, ": run `"); found {
		return Check{Status: Failed, Detail: cause, Fix: "run `" + command}
	}
	if end := strings.LastIndex(text, "; "); end >= 0 {
		return Check{Status: Failed, Detail: text[:end], Fix: text[end+2:]}
	}
	return Check{Status: Failed, Detail: text, Fix: otherwise}
}
