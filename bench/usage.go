package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// procSum adds up the named fields of the files below /proc/PID that match a pattern.
func procSum(pid int, pattern string, fields ...string) (sum int64, err error) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, pattern))
	if len(paths) == 0 {
		return 0, fmt.Errorf("no /proc/%d: this row needs Linux, with the engine on the same kernel", pid)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		for _, field := range fields {
			_, rest, found := strings.Cut(string(text), "\n"+field+":")
			if !found {
				return 0, fmt.Errorf("%s has no %s", path, field)
			}
			value, err := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
			if err != nil {
				return 0, err
			}
			sum += value
		}
	}
	return sum, nil
}

// usage is an amount for each of a sandbox's two lasting processes.
type usage struct{ supervisor, guest int64 }

func (u usage) total() int64 { return u.supervisor + u.guest }

func (u usage) asMemory() string {
	return fmt.Sprintf("%s (supervisor %s, guest %s)", megabytes(u.total()), megabytes(u.supervisor), megabytes(u.guest))
}

func (s sandbox) read(unit int64, pattern string, fields ...string) (usage, error) {
	supervisor, supervisorErr := procSum(s.supervisor, pattern, fields...)
	guest, guestErr := procSum(s.container.State.Pid, pattern, fields...)
	return usage{supervisor * unit, guest * unit}, errors.Join(supervisorErr, guestErr)
}

func (s sandbox) rss() (usage, error) { return s.read(1024, "status", "VmRSS") }

func (s sandbox) switches() (usage, error) {
	return s.read(1, "task/*/status", "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
}

// afterStart lets a new sandbox finish the work that it put off.
const afterStart = 3 * time.Second

func measureIdle(w *workspace) (rows []row, err error) {
	err = w.withSandbox(func(box sandbox) error {
		if err := w.pause(afterStart); err != nil {
			return err
		}
		before, beforeErr := box.switches()
		pauseErr := w.pause(w.idle)
		after, afterErr := box.switches()
		rss, rssErr := box.rss()
		if err := errors.Join(beforeErr, pauseErr, afterErr, rssErr); err != nil {
			return err
		}
		pssText := "only root can read the guest's"
		if pss, err := box.read(1024, "smaps_rollup", "Pss"); err == nil {
			pssText = pss.asMemory()
		}
		rows = []row{
			{what: "Idle memory, RSS", agentbox: rss.asMemory(), target: verdict("≤ 70 MB", rss.total() <= 70e6)},
			{what: "Idle memory, PSS", agentbox: pssText},
			{
				what:     fmt.Sprintf("Idle wake-ups in %v", w.idle),
				agentbox: fmt.Sprintf("supervisor %d, guest %d", after.supervisor-before.supervisor, after.guest-before.guest),
			},
		}
		return nil
	})
	return rows, err
}
