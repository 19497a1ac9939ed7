//go:build linux

package guest

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const cpuSample = 100 * time.Millisecond

func readUsage(any) (usage wire.Usage, _ error) {
	// Where the engine makes no cgroup, the files describe more than this container.
	if !leadsCgroup("cgroup.procs") && !leadsCgroup("memory/cgroup.procs") {
		return usage, nil
	}
	if before, start := cpuTime(), time.Now(); before > 0 {
		time.Sleep(cpuSample)
		usage.CPUPercent = new(math.Round(1000*float64(cpuTime()-before)/float64(time.Since(start))) / 10)
	}
	// Without the file cache that the kernel can drop, as `docker stats` counts.
	if total := cgroupValue("memory.current"); total > 0 {
		usage.MemoryBytes = new(total - int64(cgroupCounter("inactive_file", "memory.stat")))
	} else if total := cgroupValue("memory/memory.usage_in_bytes"); total > 0 {
		usage.MemoryBytes = new(total - int64(cgroupCounter("total_inactive_file", "memory/memory.stat")))
	}
	return usage, nil
}

func leadsCgroup(file string) bool {
	data, _ := os.ReadFile(cgroupRoot + file)
	pids := strings.Fields(string(data))
	return slices.Contains(pids, "1") && !slices.Contains(pids, "0") // a process outside the container shows as 0
}

func cpuTime() time.Duration {
	if micros := cgroupCounter("usage_usec", "cpu.stat"); micros > 0 {
		return time.Duration(micros) * time.Microsecond
	}
	return time.Duration(cgroupValue("cpuacct/cpuacct.usage"))
}

func cgroupValue(file string) int64 {
	data, _ := os.ReadFile(cgroupRoot + file)
	value, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	return value
}
