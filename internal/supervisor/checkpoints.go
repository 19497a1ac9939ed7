package supervisor

import (
	"context"
	"log"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/mask"
	"github.com/agentbox-cli/agentbox/internal/tree"
)

// checkpoints takes one before the first session, some while files change, and one after the last sweep.
func checkpoints(s *supervisor) (concern, error) {
	masked, err := mask.Dirs(s.spec.Config)
	if err != nil {
		return concern{}, err
	}
	recorder := &checkpoint.Recorder{
		Store: checkpoint.Open(s.State, s.Project),
		Scope: func() checkpoint.Scope {
			return checkpoint.Scope{Masked: masked, Hidden: s.coveredFiles(), ForSandbox: true}
		},
		Interval: checkpoint.Interval,
		Notify:   s.notify,
	}
	subscribed, covered := false, s.coveredFiles()
	s.watcher.Subscribe(func(change tree.Change) {
		// The first call comes before any session, and only says that nothing is known yet.
		change.Unknown, subscribed = change.Unknown && subscribed, true
		// The mount points of covers come and go with each sandbox.
		if change.Touches(func(path string) bool { return !slices.Contains(covered, s.relative(path)) }) {
			recorder.Touch()
		}
	})
	progress, stop := checkpoint.ShowProgress(s.creator)
	err = recorder.Begin(s.ctx, progress)
	if stop(); err != nil {
		return concern{}, err
	}
	return concern{
		attach: func(v *visit) error {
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

// coveredFiles returns the paths in the project at which the sandbox sees another file than the host's.
func (s *supervisor) coveredFiles() (names []string) {
	for _, path := range s.hidden.Paths() {
		names = append(names, s.relative(path))
	}
	for _, mount := range s.git.mounts {
		if mount.Source != mount.Target && !strings.Contains(mount.Target, "/.git/") {
			names = append(names, s.relative(mount.Target))
		}
	}
	return names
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
	diff, known := checkpoint.Diff{}, true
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
		v.notify("%s; see `agentbox diff`, or go back with `agentbox undo`", diff.Summary())
	}
	if names := diff.Lockfiles(); v.terminal && len(names) > 0 {
		v.notify("%s changed; install on the host too, since the sandbox keeps its own packages", checkpoint.Names(names, len(names)))
	}
}
