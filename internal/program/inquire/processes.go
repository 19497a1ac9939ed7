// Package inquire describes a sandbox from its /proc, so that its image needs no program for it. All of it is untrusted.
package inquire

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	maxProcFile = 4 << 20
	// atOnce is how many files are read side by side.
	atOnce = 8
)

func read(ctx context.Context, box provider.Files, name string) (string, error) {
	file, err := box.ReadFile(ctx, wire.FileRequest{Path: name, User: wire.Root})
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxProcFile))
	return string(data), err
}

// field returns the rest of the line that starts with key.
func field(text, key string) string {
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, key); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// number is the first word of text, or 0.
func number(text string) (n int64) {
	_, _ = fmt.Sscanf(text, "%d", &n)
	return n
}

// Process is any process of a sandbox.
type Process struct {
	PID     int      `json:"pid"`
	Parent  int      `json:"ppid"`
	User    string   `json:"user"`
	State   string   `json:"state"`
	Threads int64    `json:"threads"`
	Memory  int64    `json:"memory_bytes"`
	Command []string `json:"command"`
	// ExitCode is set for a background command that has ended.
	ExitCode *int `json:"exit_code,omitempty"`
}

// Sandbox is what the functions here need.
type Sandbox interface {
	provider.Files
	provider.Processes
}

// Processes lists the live processes, in the order of their ids. Where a back end shows no /proc, they are the ones that it started.
func Processes(ctx context.Context, box Sandbox) ([]Process, error) {
	known, err := box.Processes(ctx)
	if err != nil {
		return nil, err
	}
	entries, _ := box.List(ctx, wire.FileRequest{Path: "/proc"}) // known stands in for it
	all := make([]Process, len(entries))
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	for i, entry := range entries {
		if pid, err := strconv.Atoi(path.Base(entry.Path)); err == nil {
			reading.Go(func() error {
				all[i], _ = describe(ctx, box, pid, entry.Owner) // it may have ended
				return ctx.Err()
			})
		}
	}
	err = reading.Wait()
	all = slices.DeleteFunc(all, func(p Process) bool { return p.PID == 0 })
	if len(all) == 0 {
		for _, info := range known {
			if info.Exit == nil {
				all = append(all, fromInfo(info))
			}
		}
	}
	slices.SortFunc(all, func(a, b Process) int { return cmp.Compare(a.PID, b.PID) })
	return all, err
}

// ProcessOf describes a live process, or a background command that ended a short while ago.
func ProcessOf(ctx context.Context, box Sandbox, pid int) (Process, error) {
	if entry, err := box.Stat(ctx, wire.FileRequest{Path: fmt.Sprint("/proc/", pid)}); err == nil {
		if process, err := describe(ctx, box, pid, entry.Owner); err == nil {
			return process, nil
		}
	}
	known, err := box.Processes(ctx)
	for _, info := range known {
		if info.PID == pid {
			return fromInfo(info), nil
		}
	}
	return Process{}, cmp.Or(err, fmt.Errorf("%w: %d", wire.ErrNoProcess, pid))
}

func fromInfo(info wire.ProcessInfo) Process {
	process := Process{PID: info.PID, User: info.User, State: "running", Command: info.Argv}
	if info.Exit != nil {
		process.State, process.ExitCode = "exited", &info.Exit.Status
	}
	return process
}

func describe(ctx context.Context, box provider.Files, pid int, owner string) (Process, error) {
	status, err := read(ctx, box, fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return Process{}, err
	}
	if status == "" { // a back end that trusts a file's size
		return Process{}, wire.ErrNoProcess
	}
	commandLine, err := read(ctx, box, fmt.Sprintf("/proc/%d/cmdline", pid))
	commandLine = cmp.Or(strings.TrimSuffix(commandLine, "\x00"), "["+field(status, "Name:")+"]")
	_, state, _ := strings.Cut(strings.TrimSuffix(field(status, "State:"), ")"), "(")
	return Process{
		PID: pid, Parent: int(number(field(status, "PPid:"))), User: owner, State: state, Threads: number(field(status, "Threads:")),
		Memory: number(field(status, "VmRSS:")) << 10, Command: strings.Split(commandLine, "\x00"),
	}, err
}
