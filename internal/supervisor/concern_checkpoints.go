package supervisor

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// firstCheckpoint is under way from before the guards' searches, which leave a core free, until the container runs.
type firstCheckpoint struct {
	recorder *checkpoint.Recorder
	// planned is closed when covered, the mount points in the project, is known, or the start is abandoned.
	planned   chan struct{}
	covered   []string
	abandoned bool
	wait      func() error
}

// beginCheckpoint runs when nothing is left that takes long, so that the checkpoint has the user's latest edits.
// Call the result when the start is over.
func (s *supervisor) beginCheckpoint(streams ui.Streams) (finish func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	first := &firstCheckpoint{planned: make(chan struct{})}
	first.recorder = &checkpoint.Recorder{Store: checkpoint.Open(s.State, s.Project), Interval: checkpoint.Interval, Notify: s.notify}
	first.recorder.Scope = checkpoint.Scope{ForSandbox: true, Masked: s.masked, Hidden: func() (names []string) {
		if <-first.planned; first.abandoned {
			return nil // the checkpoint is cancelled, and reads no file
		}
		for _, path := range s.hidden.Paths() {
			names = append(names, s.relative(path))
		}
		return append(names, first.covered...)
	}}
	var group errgroup.Group
	group.Go(func() error {
		progress, stop := checkpoint.ShowProgress(streams)
		defer stop()
		return first.recorder.Begin(ctx, progress)
	})
	first.wait, s.checkpoint = group.Wait, first
	return func() {
		cancel()
		select {
		case <-first.planned:
		default:
			first.abandoned = true
			close(first.planned)
		}
		_ = group.Wait()
	}
}

// checkpoints waits for the first, and takes more while files change and after the last sweep.
func checkpoints(s *supervisor) (concern, error) {
	first, recorder := s.checkpoint, s.checkpoint.recorder
	for _, mount := range s.spec.Service.Volumes {
		if mount.Source != mount.Target && hostpath.Contains(s.Project.Root, mount.Target) {
			first.covered = append(first.covered, s.relative(mount.Target))
		}
	}
	close(first.planned)
	// What changes before the first session is the start's own doing.
	var working atomic.Bool
	s.watcher.Subscribe(func(change tree.Change) {
		if working.Load() && change.Touches(func(path string) bool { return !slices.Contains(first.covered, s.relative(path)) }) {
			recorder.Touch()
		}
	})
	if err := first.wait(); err != nil {
		return concern{}, err
	}
	return concern{
		ready: func() error {
			working.Store(len(s.spec.Service.PostStart) > 0) // a hook writes as a session does
			return nil
		},
		attach: func(v *visit) error {
			working.Store(true)
			v.later(func() { s.summarise(recorder, v) })
			return nil
		},
		end: func() {
			if err := recorder.Finish(context.Background()); err != nil {
				s.notify("%v", err)
				log.Print(err)
			}
		},
	}, nil
}

func (s *supervisor) relative(path string) string {
	return strings.TrimPrefix(path, s.Project.Root+"/")
}

// summarise runs after the other concerns' detach, so that it sees what the sweep left.
func (s *supervisor) summarise(recorder *checkpoint.Recorder, v *visit) {
	if !v.last && !v.terminal {
		return
	}
	ctx, watched := context.WithoutCancel(s.ctx), s.watcher.Sync(s.ctx) == nil
	var err error
	var diff checkpoint.Diff
	known := true
	if !v.last {
		diff, known = recorder.Changes(ctx)
	} else if diff, err = recorder.End(ctx, watched); err != nil {
		v.notify("%v", err)
		return
	}
	switch {
	case !v.terminal || !known:
	case diff.Empty():
		v.notify("no changes to the project")
	default:
		v.notify("%s; %s", diff.Summary(), s.undoAdvice())
	}
	if names := diff.Lockfiles(); v.terminal && len(names) > 0 {
		v.notify("%s changed; install on the host too, since the sandbox keeps its own packages", ui.List(names, ui.ListLength))
	}
}

// undoAdvice names a worktree, since the user's shell may be in the main checkout, which a plain undo would take back instead.
func (s *supervisor) undoAdvice() string {
	const advice = "see `agentbox diff%[1]s`, or go back with `agentbox undo%[1]s`"
	if !s.Project.IsWorktree() {
		return fmt.Sprintf(advice, "")
	}
	name := filepath.Base(s.Project.Root)
	if w, err := worktree.Find(s.State, s.Project, name); err == nil && w.Project == s.Project && worktree.CheckName(name) == nil {
		return fmt.Sprintf(advice, " --worktree "+name)
	}
	return "in " + ui.OneLine(s.Project.Root) + ", " + fmt.Sprintf(advice, "")
}
