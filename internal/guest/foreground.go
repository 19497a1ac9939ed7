//go:build linux

package guest

import (
	"bytes"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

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
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > statStartTime {
		return fields
	}
	return nil
}

// runningAgents are the processes that launchers turned into. An agent may rename itself, but it keeps the launcher's pid.
type runningAgents struct {
	startTimes sync.Map // pid → string
}

// add records the launcher at the other end of a unix socket.
func (r *runningAgents) add(conn net.Conn) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			if stat := statFields(int(peer.Pid)); stat != nil {
				r.startTimes.Store(int(peer.Pid), stat[statStartTime])
			}
		}
	})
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
