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

const idleTime = 5 * time.Second

func measureIdle(w *workspace) error {
	return w.withSandbox(func(box sandbox) error {
		if err := w.pause(afterStart)(); err != nil {
			return err
		}
		before, beforeErr := box.switches()
		pauseErr := w.pause(idleTime)()
		after, afterErr := box.switches()
		rss, rssErr := box.rss()
		if err := errors.Join(beforeErr, pauseErr, afterErr, rssErr); err != nil {
			return err
		}
		w.record("Idle supervisor and guest: RSS", "", figure{ours: megabytes(rss.total()), target: "≤ 70 MB", missed: rss.total() > 70e6})
		if pss, err := box.read(1024, "smaps_rollup", "Pss"); err == nil { // only root can read the guest's
			w.record("Idle supervisor and guest: PSS", "", figure{ours: megabytes(pss.total())})
		}
		w.record(fmt.Sprintf("Idle supervisor and guest: wake-ups in %.0f s", idleTime.Seconds()), "", figure{ours: fmt.Sprint(after.total() - before.total())})
		return nil
	})
}
