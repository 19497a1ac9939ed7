//go:build linux

package guest

import (
	"net"
	"strconv"
	"sync"
)

// runningAgents are the processes that launchers turned into. An agent may rename itself, but it keeps the launcher's pid.
type runningAgents struct {
	startTimes sync.Map // pid → string
}

// add records the launcher at the other end of a unix socket.
func (r *runningAgents) add(conn net.Conn) {
	if pid, known := peerPID(conn.(*net.UnixConn)); known {
		if stat := statFields(pid); stat != nil {
			r.startTimes.Store(pid, stat[statStartTime])
		}
	}
}

// inFront reports whether an agent is in the foreground of a session's terminal.
func (r *runningAgents) inFront(session int) (bool, error) {
	for pid, startTime := range r.startTimes.Range {
		switch stat := statFields(pid.(int)); {
		case stat == nil || stat[statStartTime] != startTime:
			r.startTimes.CompareAndDelete(pid, startTime)
		case stat[statSession] == strconv.Itoa(session) && stat[statGroup] == stat[statFrontGroup]:
			return true, nil
		}
	}
	return false, nil
}
