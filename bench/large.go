package main

import (
	"fmt"
	"path/filepath"
	"time"
)

const largeFiles = 100_000

// measureLarge times what an unchanged large project adds to a new sandbox: its checkpoints, and the guards' walks.
func measureLarge(w *workspace) error {
	large := w.in(filepath.Join(w.home, "large"))
	err := steps(
		w.mkdir(large.dir), large.bash(sourceScript, largeFiles, maskedFolders),
		large.agentbox("init", "--yes", "--preset="+w.presets, "--no-agents"),
	)()
	if err != nil {
		return err
	}
	ours := large.agentbox("run", "--", "true")
	start := time.Now()
	if err := ours(); err != nil {
		return err
	}
	first := time.Since(start)
	took, err := w.timeWays(job{
		ours: []way{
			{name: "large project", run: ours},
			{name: "usual project", run: w.agentbox("run", "--", "true")},
			{name: "git status", run: large.git("status", "--porcelain")},
		},
		// A supervisor checks its last checkpoint after `run` has returned, and no run should pay for that.
		settle: steps(w.settle, w.pause(700*time.Millisecond)),
	})
	if err != nil {
		return err
	}
	added := took[0]
	for i := range added {
		added[i] -= median(took[1])
	}
	w.record("What 100,000 unchanged files add to that", "`git status`", compare(added, took[2], 1.5))
	w.record("Their first sandbox, which stores every file", "", figure{ours: fmt.Sprintf("%.1f s", first.Seconds())})
	return nil
}
