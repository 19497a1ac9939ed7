package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/system"

	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Facts are what a sandbox's spec depends on.
type Facts struct {
	Version  string
	Podman   bool
	Runtimes []string
	// Arch is the engine's CPU, as Go names it.
	Arch string
	// Rootless engines map the container's root to the caller.
	Rootless bool
	// Memory is what the engine's machine has, in bytes.
	Memory int64
	CPUs   int
	// LimitsMemory and LimitsProcesses tell which limits the engine can enforce.
	LimitsMemory, LimitsProcesses bool
	SELinux                       bool
}

// LimitsAdvice says how an engine gets the limits that it lacks.
const LimitsAdvice = "give it cgroup v2, with the memory and pids controllers delegated to your user if it is rootless"

// MissingLimits names what the engine cannot limit, if anything.
func (f Facts) MissingLimits() string {
	var missing []string
	if !f.LimitsMemory {
		missing = append(missing, "memory")
	}
	if !f.LimitsProcesses {
		missing = append(missing, "processes")
	}
	return strings.Join(missing, " or ")
}

// Facts asks the engine once for each time that it was started, since an answer takes it tens of milliseconds.
func (e *Engine) Facts(ctx context.Context, st state.Dir) (Facts, error) {
	host := e.api.DaemonHost()
	sources := statcache.Sources{}
	socket := strings.TrimPrefix(host, "unix://")
	if sources.Add(socket); sources[socket] == "" {
		return e.AskFacts(ctx)
	}
	file := st.Cache("engines", fmt.Sprintf("%x.json", sha256.Sum256([]byte(host))))
	if facts, current := statcache.Load[Facts](file, host); current {
		return facts, nil
	}
	facts, err := e.AskFacts(ctx)
	if err == nil {
		_ = statcache.Store(file, host, sources, facts) // a cache that cannot be written only costs time
	}
	return facts, err
}

// AskFacts is Facts without the cache.
func (e *Engine) AskFacts(ctx context.Context) (Facts, error) {
	var info struct {
		system.Info
		Rootless bool // Podman 4 does not list it as a security option
	}
	_, described, err := e.get(ctx, "/info")
	if err == nil {
		err = json.Unmarshal(described, &info)
	}
	if err != nil {
		return Facts{}, fmt.Errorf("the Docker engine did not describe itself: %w", err)
	}
	arch := guestbin.Arch(info.Architecture)
	if arch == "" || info.OSType != "linux" {
		return Facts{}, fmt.Errorf("the Docker engine runs %s on %s; sandboxes need Linux on amd64 or arm64", info.OSType, info.Architecture)
	}
	rootless := info.Rootless || slices.Contains(info.SecurityOptions, "name=rootless")
	// Podman reports the kernel's controllers, also where a user cannot have them.
	cgroups := !rootless || info.CgroupVersion == "2" && info.CgroupDriver != "none"
	runtimes := slices.Sorted(maps.Keys(info.Runtimes))
	if isPodman(e.api) {
		runtimes = []string{info.DefaultRuntime}
	}
	return Facts{
		Version:         info.ServerVersion,
		Podman:          isPodman(e.api),
		Runtimes:        runtimes,
		Arch:            arch,
		Rootless:        rootless,
		SELinux:         slices.Contains(info.SecurityOptions, "name=selinux"),
		Memory:          info.MemTotal,
		CPUs:            info.NCPU,
		LimitsMemory:    cgroups && info.MemoryLimit,
		LimitsProcesses: cgroups && info.PidsLimit,
	}, nil
}
