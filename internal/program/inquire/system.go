package inquire

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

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
	self, err := surroundings(ctx, box)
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

func memoryLimit(ctx context.Context, box provider.Files) int64 {
	machine := number(field(firstOf(ctx, box, "/proc/meminfo"), "MemTotal:")) << 10
	limit := number(firstOf(ctx, box, "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"))
	return min(machine, cmp.Or(limit, machine))
}

// Metrics is what a sandbox uses.
type Metrics struct {
	wire.Usage
	MemoryTotal int64 `json:"memory_total_bytes"`
	// The disk is the engine's, which its containers share.
	DiskUsed  uint64 `json:"disk_used_bytes"`
	DiskTotal uint64 `json:"disk_total_bytes"`
}

// MetricsOf measures a sandbox.
func MetricsOf(ctx context.Context, box Sandbox) (Metrics, error) {
	self, err := surroundings(ctx, box)
	if err != nil {
		return Metrics{}, err
	}
	usage, err := box.Usage(ctx)
	if errors.Is(err, errors.ErrUnsupported) { // its figures are then absent
		err = nil
	}
	return Metrics{Usage: usage, MemoryTotal: memoryLimit(ctx, box), DiskUsed: self.DiskUsed, DiskTotal: self.DiskTotal}, err
}

// Hidden stands for a value that Env does not show.
const Hidden = "***"

// Env returns the variables that a command gets, or only the named ones, without the values that look secret.
func Env(ctx context.Context, box provider.Processes, names []string) (map[string]string, error) {
	self, err := surroundings(ctx, box)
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
