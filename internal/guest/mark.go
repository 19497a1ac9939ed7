//go:build linux

package guest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// mark tells what a command started, even a daemon that has left its parent, its session and its variables behind.
// It is the soft limit on file locks, which every descendant inherits, any user can read, and Linux does not enforce.
type mark uint64

const (
	unmarked  mark = 0
	firstMark mark = 1 << 30
)

var marksGiven atomic.Uint64

func newMark() mark { return firstMark + mark(marksGiven.Add(1)) }

// wear gives the mark to the children that the guest starts until takeOff.
func (m mark) wear() (takeOff func()) {
	var usual unix.Rlimit
	if m == unmarked || unix.Getrlimit(unix.RLIMIT_LOCKS, &usual) != nil {
		return func() {}
	}
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(m), Max: usual.Max})
	return func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &usual) }
}

func markOf(pid int) (m mark) {
	limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
	_, values, _ := strings.Cut(string(limits), "Max file locks")
	_, _ = fmt.Sscan(values, &m) // "unlimited" is none
	return m
}
