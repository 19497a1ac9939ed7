//go:build linux

package guest

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// relatives place a process among the others.
type relatives struct{ parent, session int }

func allProcesses() map[int]relatives {
	processes := map[int]relatives{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if fields := statFields(pid); fields != nil {
			parent, _ := strconv.Atoi(fields[statParent])
			session, _ := strconv.Atoi(fields[statSession])
			processes[pid] = relatives{parent, session}
		}
	}
	return processes
}

// census is the sandbox's sessions at one moment.
type census struct {
	taken time.Time
	// members are a session's processes, and opened the sessions of their children.
	members, opened map[int][]int
	// marked are the sessions of the guest's own children, among which is every daemon.
	marked map[mark][]int
}

var lastCensus struct {
	sync.Mutex
	census
}

// takeCensus lets the callers that wait share the next one. With one each, ending a thousand commands would read millions of files.
func takeCensus() census {
	asked := time.Now()
	lastCensus.Lock()
	defer lastCensus.Unlock()
	if lastCensus.taken.After(asked) {
		return lastCensus.census
	}
	c := census{taken: time.Now(), members: map[int][]int{}, opened: map[int][]int{}, marked: map[mark][]int{}}
	processes, self := allProcesses(), os.Getpid()
	for pid, p := range processes {
		c.members[p.session] = append(c.members[p.session], pid)
		if p.parent == self {
			if m := markOf(pid); m != unmarked {
				c.marked[m] = append(c.marked[m], p.session)
			}
		} else if parent, alive := processes[p.parent]; alive && parent.session != p.session {
			c.opened[parent.session] = append(c.opened[parent.session], p.session)
		}
	}
	lastCensus.census = c
	return c
}

// Positions in the result of statFields.
const (
	statParent     = 1
	statGroup      = 2
	statSession    = 3
	statFrontGroup = 5
	statStartTime  = 19
)

// statFields reads what follows a process's name, which may hold anything. It is nil if the process is gone.
func statFields(pid int) []string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return fieldsAfterName(stat)
}

func fieldsAfterName(stat []byte) []string {
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > statStartTime {
		return fields
	}
	return nil
}
