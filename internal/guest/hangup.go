//go:build linux

package guest

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

// hangUp ends what a session started, as closing its terminal would, and nothing of other sessions.
func hangUp(leader int) {
	family := family{leader: true}
	for _, pid := range family.members() {
		_ = syscall.Kill(pid, syscall.SIGHUP)
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	time.Sleep(gracePeriod)
	family.kill()
}

func (f family) kill() {
	// Stop them before the kill, so that none forks into the room that a dead one leaves.
	const rounds = 20
	for range rounds {
		members := f.members()
		if len(members) == 0 {
			return
		}
		for _, sig := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, pid := range members {
				_ = syscall.Kill(pid, sig)
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// family is a set of session ids: the first one, and those that its descendants opened.
type family map[int]bool

// members lists the family's live processes, and adopts the sessions of their children.
func (f family) members() []int {
	type process struct{ parent, session int }
	processes := map[int]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if fields := statFields(pid); fields != nil {
			parent, _ := strconv.Atoi(fields[statParent])
			session, _ := strconv.Atoi(fields[statSession])
			processes[pid] = process{parent, session}
		}
	}
	for grew := true; grew; {
		grew = false
		for _, p := range processes {
			if !f[p.session] && f[processes[p.parent].session] {
				f[p.session], grew = true, true
			}
		}
	}
	var members []int
	for pid, p := range processes {
		if f[p.session] {
			members = append(members, pid)
		}
	}
	return members
}
