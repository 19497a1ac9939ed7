//go:build linux

package guest

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// freeze stops every process, or lets those that it stopped go on. It stands in for the pause of an
// engine with no cgroups. Parents stop first and go on last, so that no shell sees its job stopped.
func (c *children) freeze(frozen bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !frozen {
		for _, pid := range slices.Backward(c.frozen) {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		c.frozen = nil
		return
	}
	for parents := []int{os.Getpid()}; len(parents) > 0; {
		parents = childrenOf(parents)
		running := slices.DeleteFunc(slices.Clone(parents), isHalted)
		for _, pid := range running {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
		}
		c.frozen = append(c.frozen, running...)
		// One that waits for a disk stops only afterwards, and runs nothing until then.
		const patience = 20 * time.Millisecond
		for start := time.Now(); len(running) > 0 && time.Since(start) < patience; running = slices.DeleteFunc(running, isHalted) {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

func isHalted(pid int) bool {
	fields := statFields(pid)
	return fields == nil || fields[0] == "T" || fields[0] == "Z"
}

func childrenOf(parents []int) (pids []int) {
	for pid, p := range allProcesses() {
		if slices.Contains(parents, p.parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}
