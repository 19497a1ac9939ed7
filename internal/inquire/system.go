package inquire

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/operate"
	"github.com/agentbox-cli/agentbox/internal/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// askGuest runs the guest's own binary as a command, so that it sees what any command would.
func askGuest(ctx context.Context, box provider.Processes) (self wire.Surroundings, err error) {
	result, err := operate.Run(ctx, box, wire.Exec{Argv: []string{wire.GuestPath, wire.SurroundingsMode}, Timeout: operate.DefaultExecTimeout}, nil)
	if err == nil && json.Unmarshal(result.Stdout, &self) != nil {
		err = fmt.Errorf("the sandbox did not describe itself (status %d); if an older agentbox started it, start a new one", result.Exit.Status)
	}
	return self, err
}

// System is what a sandbox runs on.
type System struct {
	OS       string `json:"os"`
	Kernel   string `json:"kernel"`
	Arch     string `json:"arch"`
	Hostname string `json:"hostname"`
	CPUs     int    `json:"cpu_count"`
	Memory   int64  `json:"memory_total_bytes"`
	User     string `json:"user"`
	WorkDir  string `json:"workdir"`
}

// SystemOf describes a sandbox.
func SystemOf(ctx context.Context, box Sandbox) (System, error) {
	self, err := askGuest(ctx, box)
	if err != nil {
		return System{}, err
	}
	release := firstOf(ctx, box, "/etc/os-release", "/usr/lib/os-release")
	env := strings.Join(self.Env, "\n")
	return System{
		OS: cmp.Or(strings.Trim(field(release, "PRETTY_NAME="), `"'`), "Linux"), Kernel: firstOf(ctx, box, "/proc/sys/kernel/osrelease"),
		Arch: self.Arch, Hostname: firstOf(ctx, box, "/proc/sys/kernel/hostname"), CPUs: self.CPUs, Memory: memoryLimit(ctx, box),
		User: field(env, "USER="), WorkDir: field(env, "PWD="),
	}, nil
}

// firstOf returns the text of the first file that can be read.
func firstOf(ctx context.Context, box provider.Files, names ...string) string {
	for _, name := range names {
		if text, err := read(ctx, box, name); err == nil {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

// cgroup reads a file by its name in version 2, or else in version 1.
func cgroup(ctx context.Context, box provider.Files, v2, v1 string) string {
	return firstOf(ctx, box, "/sys/fs/cgroup/"+v2, "/sys/fs/cgroup/"+v1)
}

func memoryLimit(ctx context.Context, box provider.Files) int64 {
	machine := number(field(firstOf(ctx, box, "/proc/meminfo"), "MemTotal:")) << 10
	return min(machine, cmp.Or(number(cgroup(ctx, box, "memory.max", "memory/memory.limit_in_bytes")), machine))
}

// Metrics is what a sandbox uses. A figure that the engine does not count is 0.
type Metrics struct {
	// CPUPercent is 100 for one busy core.
	CPUPercent  float64 `json:"cpu_used_pct"`
	MemoryUsed  int64   `json:"memory_used_bytes"`
	MemoryTotal int64   `json:"memory_total_bytes"`
	// The disk is the engine's, which its containers share.
	DiskUsed  uint64 `json:"disk_used_bytes"`
	DiskTotal uint64 `json:"disk_total_bytes"`
	Tasks     int64  `json:"tasks"`
}

// MetricsOf watches the processor for a fifth of a second.
func MetricsOf(ctx context.Context, box Sandbox) (Metrics, error) {
	self, err := askGuest(ctx, box)
	if err != nil {
		return Metrics{}, err
	}
	cpuTime := func() time.Duration {
		text := cgroup(ctx, box, "cpu.stat", "cpuacct/cpuacct.usage")
		return time.Duration(cmp.Or(number(field(text, "usage_usec "))*1000, number(text)))
	}
	before, began := cpuTime(), time.Now()
	time.Sleep(200 * time.Millisecond)
	return Metrics{
		CPUPercent: float64(max(cpuTime()-before, 0)*1000/time.Since(began)) / 10,
		MemoryUsed: number(cgroup(ctx, box, "memory.current", "memory/memory.usage_in_bytes")), MemoryTotal: memoryLimit(ctx, box),
		DiskUsed: self.DiskUsed, DiskTotal: self.DiskTotal, Tasks: number(cgroup(ctx, box, "pids.current", "pids/pids.current")),
	}, ctx.Err()
}

// Hidden stands for a value that Env does not show.
const Hidden = "***"

// Env returns the variables that a command gets, or only the named ones, without the values that look secret.
func Env(ctx context.Context, box provider.Processes, names []string) (map[string]string, error) {
	self, err := askGuest(ctx, box)
	env := map[string]string{}
	for _, entry := range self.Env {
		name, value, _ := strings.Cut(entry, "=")
		if looksSecret(name, value) {
			value = Hidden
		}
		if len(names) == 0 || slices.Contains(names, name) {
			env[name] = value
		}
	}
	return env, err
}

func looksSecret(name, value string) bool {
	name = strings.ToUpper(name)
	for _, mark := range []string{"KEY", "TOKEN", "SECRET", "PASS", "_PWD", "CREDENTIAL", "AUTH", "PRIVATE", "COOKIE", "DSN"} {
		if strings.Contains(name, mark) {
			return true
		}
	}
	_, afterScheme, isURL := strings.Cut(value, "://")
	return isURL && strings.Contains(afterScheme, "@")
}
