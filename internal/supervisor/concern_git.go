package supervisor

import (
	"context"
	"errors"
	"log"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/guard/gitmount"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxQuestions is how many files a session's end asks about. `agentbox accept` has the rest.
const maxQuestions = 5

// gitGuards keeps what the sandbox writes from the host's git and other tools.
type gitGuards struct {
	user   gitconfig.User
	plan   *gitmount.Plan
	sweep  *sweep.Guard
	mounts []remount.Mount
	keeper *remount.Keeper
	// taken holds the targets of the project's own mounts, which have the last word.
	taken map[string]bool
}

// sweepAfterCrash comes first, so that it happens even if this sandbox cannot start.
func (s *supervisor) sweepAfterCrash(streams ui.Streams) {
	s.git.sweep = sweep.New(s.State, s.Project)
	if swept, _ := Recover(s.ctx, s.State, s.Project); !swept { // guardGit meets a failure again, and reports it
		return
	}
	if items, _ := s.git.sweep.News(0); len(items) > 0 {
		streams.Notice("%s", sweep.Summary(items))
	}
}

// planGit reads the host's git config, and plans the mounts on the git folders.
func (s *supervisor) planGit() (_ gitconfig.Links, _ []remount.Mount, err error) {
	dir := s.State.Project(s.Project.ID)
	if s.git.plan, err = gitmount.New(s.ctx, dir, s.tree); err != nil {
		return gitconfig.Links{}, nil, err
	}
	s.git.user, err = gitconfig.ReadUser(s.ctx, dir, s.Project.Root)
	s.git.taken = s.spec.MountTargets()
	return s.git.user.Links, s.git.free(slices.Clone(s.git.plan.Mounts)), err
}

func (g *gitGuards) free(mounts []remount.Mount) []remount.Mount {
	return slices.DeleteFunc(mounts, func(m remount.Mount) bool { return g.taken[m.Target] })
}

// guardGit runs just before the container is created.
func (s *supervisor) guardGit() (err error) {
	if err := s.catchUp(); err != nil {
		return err
	}
	box := sweep.Sandbox{Tree: s.tree, Masked: s.masked, Plan: s.planGit}
	for _, agent := range s.agents {
		box.AgentFiles = append(box.AgentFiles, agent.ProjectFiles...)
		box.RoutineFiles = append(box.RoutineFiles, agent.RoutineFiles...)
	}
	if s.git.mounts, err = s.git.sweep.Begin(s.ctx, box); err != nil {
		return err
	}
	s.mountGit(s.git.mounts)
	s.git.keeper = s.restorer.Keep(s.git.mounts)
	for _, notice := range slices.Concat(s.git.user.Notices, s.git.plan.Notices) {
		s.notify("%s", notice)
	}
	leftOver, err := s.git.sweep.News(0)
	if len(leftOver) > 0 {
		s.notify("%s", sweep.Summary(leftOver))
	}
	return err
}

// showGitMounts adds the mounts to a spec that is only shown.
func (s *supervisor) showGitMounts() error {
	plan, err := gitmount.New(s.ctx, s.State.Project(s.Project.ID), s.tree)
	if err == nil {
		s.mountGit(plan.Mounts)
	}
	return err
}

func (s *supervisor) mountGit(mounts []remount.Mount) {
	for _, mount := range mounts {
		s.spec.AddMounts(spec.Bind(mount.Source, mount.Target, mount.ReadOnly))
	}
}

// gitMounts keeps the mounts in place, and sweeps. Each has its own subscription, so that neither waits for the other.
func gitMounts(s *supervisor) (concern, error) {
	// Sweeping goes on while the sandbox ends.
	ctx := context.WithoutCancel(s.ctx)
	watcher := s.git.sweep.Watcher(s.watcher.Add)
	s.watcher.Subscribe(func(change tree.Change) {
		if err := watcher.Handle(ctx, change); err != nil && s.ctx.Err() == nil {
			log.Print(s.restorer.Abort(err))
		}
	})
	running := make(chan struct{})
	s.watcher.Subscribe(func(change tree.Change) {
		select {
		case <-s.ctx.Done():
		case <-running:
			if s.ctx.Err() == nil && (change.Touches(s.git.isMounted) || change.Touches(gitmount.MayExtend)) {
				s.restoreGitMounts(change)
			}
		}
	})
	return concern{
		files:  slices.Concat(s.git.user.Files, s.git.plan.Files()),
		ready:  func() error { close(running); return nil },
		detach: func(v *visit) error { return s.git.detach(ctx, v) },
	}, nil
}

// isMounted is true for a mount's target, a folder above it and a file in a hooks folder.
func (g *gitGuards) isMounted(path string) bool {
	return slices.ContainsFunc(g.mounts, func(m remount.Mount) bool {
		return hostpath.Contains(path, m.Target) || m.Source != m.Target && strings.HasPrefix(path, m.Target+"/")
	})
}

func (s *supervisor) restoreGitMounts(change tree.Change) {
	planned, err := s.git.plan.Extend(s.ctx)
	for _, mount := range s.git.free(planned) {
		if !slices.Contains(s.git.mounts, mount) {
			s.git.mounts = append(s.git.mounts, mount)
		}
	}
	if err := errors.Join(err, s.git.keeper.Update(s.ctx, change, s.git.mounts), s.git.plan.Refresh(s.ctx)); err != nil {
		log.Print(err)
	}
}

func (g *gitGuards) detach(ctx context.Context, v *visit) error {
	finish := g.sweep.Sweep
	if v.last {
		finish = g.sweep.End
	}
	err := errors.Join(finish(ctx), g.plan.CarryUpstreams(ctx))
	if v.unseen { // a later session tells of what was set aside
		return err
	}
	items, newsErr := g.sweep.News(maxQuestions)
	for i, item := range items {
		switch {
		case i == maxQuestions:
			v.notify("%s", sweep.Summary(items[i:]))
		case i > maxQuestions:
		case item.IsRoutine():
			v.notify("%s now lasts in sandboxes only, so that it does not steer your agent on the host; `agentbox accept` shares it", item.Path)
		default:
			v.ask(g.question(item))
		}
	}
	return errors.Join(err, newsErr)
}

func (g *gitGuards) question(item sweep.Item) (wire.Question, func() ([]string, error)) {
	return wire.Question{
			Detail:  "\nChanged while the sandbox ran: " + item.Heading() + "\n" + item.Diff,
			Prompt:  "Keep this change? Say yes only if you made it or have read it.",
			Unasked: sweep.Summary([]sweep.Item{item}),
		}, func() ([]string, error) {
			notice, err := g.sweep.Accept(item)
			return []string{notice}, err
		}
}

// end runs when the container is gone, also after a failed start.
func (g *gitGuards) end() {
	if g.keeper == nil {
		return
	}
	g.keeper.Close()
	if err := g.sweep.End(context.Background()); err != nil {
		log.Print(err)
	}
}
