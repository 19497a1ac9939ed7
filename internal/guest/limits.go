//go:build linux

package guest

import (
	"os"
	"strconv"
	"strings"
)

const cgroupRoot = "/sys/fs/cgroup/"

// limitHits counts the times that the container's cgroup has refused a fork, or killed for memory.
type limitHits struct{ processes, memory int }

func readLimitHits() limitHits {
	return limitHits{
		processes: cgroupCounter("max", "pids.events", "pids/pids.events"),
		memory:    cgroupCounter("oom_kill", "memory.events", "memory/memory.oom_control"),
	}
}

// cgroupCounter reads a counter from its file in cgroup v2 or v1.
func cgroupCounter(key string, files ...string) int {
	for _, file := range files {
		data, _ := os.ReadFile(cgroupRoot + file)
		for line := range strings.Lines(string(data)) {
			if value, found := strings.CutPrefix(line, key+" "); found {
				count, _ := strconv.Atoi(strings.TrimSpace(value))
				return count
			}
		}
	}
	return 0
}
