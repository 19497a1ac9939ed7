//go:build linux

package guest

import (
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// hangUp ends what a session started, as closing its terminal would, and nothing of other sessions.
func hangUp(leader int) {
	family := familyOf(leader, unmarked)
	for _, pid := range family.members() {
		_ = syscall.Kill(pid, syscall.SIGHUP)
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	time.Sleep(wire.GracePeriod)
	family.kill()
}

// family is a process's session, those that its descendants opened, and those of the daemons that have its mark.
type family struct {
	sessions map[int]bool
	mark     mark
}

func familyOf(leader int, m mark) family { return family{map[int]bool{leader: true}, m} }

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

// members lists the family's live processes, and adopts the sessions of their children.
func (f family) members() (pids []int) {
	now := takeCensus()
	seen := map[int]bool{}
	for next := slices.AppendSeq(slices.Clone(now.marked[f.mark]), maps.Keys(f.sessions)); len(next) > 0; next = next[1:] {
		if session := next[0]; !seen[session] {
			seen[session], f.sessions[session] = true, true
			pids, next = append(pids, now.members[session]...), append(next, now.opened[session]...)
		}
	}
	return pids
}
