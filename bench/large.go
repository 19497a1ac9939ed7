package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const largeFiles = 100_000

// measureLarge times what an unchanged large project adds to a new sandbox: its checkpoints, and the guards' walks.
func measureLarge(w *workspace) (rows []row, err error) {
	large := *w
	large.dir = filepath.Join(w.home, "large")
	if err := errors.Join(os.Mkdir(large.dir, 0o755), os.Chown(large.dir, w.user.UID, w.user.GID)); err != nil {
		return nil, err
	}
	// Packed, as after a clone, and not by a gc that goes on in the background.
	script := "git config --global gc.auto 0" + projectScript + "\ngit gc -q"
	if _, err := large.output("/bin/bash", "-ec", script, "bash", strconv.Itoa(largeFiles)); err != nil {
		return nil, err
	}
	if _, err := large.output(w.agentbox(), "init", "--yes", "--preset="+w.presets, "--no-agents"); err != nil {
		return nil, err
	}
	// A supervisor checks its last checkpoint after `run` has returned, and no run should pay for that.
	settle := func() error { return errors.Join(w.settle(), w.pause(time.Second)) }
	if !w.keep {
		defer func() {
			_, cleanErr := large.output(w.agentbox(), "clean", "--yes", "--volumes")
			err = errors.Join(err, cleanErr)
		}()
	}

	ours, small := large.contender(w.agentbox(), "run", "--", "true"), w.contender(w.agentbox(), "run", "--", "true")
	status := large.contender("git", "status", "--porcelain")
	start := time.Now()
	if err := ours.run(); err != nil {
		return nil, err
	}
	first := time.Since(start)
	if err := w.race(settle, ours, small, status); err != nil {
		return nil, err
	}
	added := make(timings, len(ours.timings))
	for i, took := range ours.timings {
		added[i] = took - small.timings.median()
	}
	return []row{
		compare("What 100,000 unchanged files add to a new sandbox, against `git status`", added, status.timings, 1.5),
		{what: "The first sandbox of that project, which stores every file", agentbox: fmt.Sprintf("%.1f s", first.Seconds())},
	}, nil
}
