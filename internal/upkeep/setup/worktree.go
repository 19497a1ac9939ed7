package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// RemoveWorktree removes one of the project's worktrees, unless that would lose work and force is not set.
func (w Workflow) RemoveWorktree(ctx context.Context, p project.Project, name string, force bool) error {
	tree, err := worktree.Find(w.State, p, name)
	if err != nil {
		return err
	}
	running, err := sandbox.List(ctx, w.State, tree.Project.ID)
	defer running.Close()
	if live := running.Live(); len(live) > 0 {
		return fmt.Errorf("a sandbox is running in the worktree %s; end its sessions, or run `agentbox stop %s`", name, live[0].Name)
	}
	// One that is ending still sweeps the folder.
	_ = running.Stop(ctx)
	if err == nil && !force {
		err = w.refuseUnsaved(ctx, tree)
	}
	if err != nil {
		return err
	}
	// After a crash, this records the sandbox's commits as such. What it sets aside goes with the folder.
	_, _ = sweep.New(w.State, tree.Project).Recover(ctx)
	var masks errgroup.Group
	masks.Go(func() error { return removeMasks(ctx, tree.Project) })
	branch, err := tree.Remove(ctx, w.State)
	masksErr := masks.Wait()
	if err != nil {
		return fmt.Errorf("cannot remove the worktree %s: %w", name, err)
	}
	w.say("Removed %s.", ui.OneLine(tree.Project.Root))
	if branch != "" {
		w.say("Kept the branch %s.", ui.OneLine(branch))
	}
	// A later worktree of this name must not undo to this one's files.
	err = os.RemoveAll(w.State.Project(tree.Project.ID).Checkpoints())
	if err = errors.Join(err, masksErr); err != nil {
		w.Notice("some of its data is left for `agentbox prune`: %v", err)
	}
	return nil
}

func (w Workflow) refuseUnsaved(ctx context.Context, tree worktree.Worktree) error {
	var secrets []string
	var searching errgroup.Group
	if !tree.Missing {
		searching.Go(func() (err error) { secrets, err = w.secretFilesOf(ctx, tree.Project); return err })
	}
	work, err := tree.Survey(ctx)
	err = cmp.Or(err, searching.Wait())
	work.Files = slices.Compact(slices.Sorted(slices.Values(append(work.Files, secrets...))))
	if err != nil {
		return fmt.Errorf("cannot tell whether the worktree %s holds unsaved work: %w; --force removes it anyway", tree.Name, err)
	}
	if unsaved := work.Unsaved(); unsaved != "" {
		return fmt.Errorf("%s has %s; save them, or drop them with --force", tree.Project.Root, unsaved)
	}
	return nil
}

// secretFilesOf finds files such as .env, which git ignores and no build brings back.
func (w Workflow) secretFilesOf(ctx context.Context, p project.Project) ([]string, error) {
	config, err := p.ReadConfig()
	if err != nil {
		return nil, err
	}
	return w.hiddenFiles(ctx, p, config)
}

func removeMasks(ctx context.Context, p project.Project) error {
	docker, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer docker.Close()
	volumes, err := docker.Volumes(ctx, p.ID)
	if err != nil {
		return err
	}
	var removing errgroup.Group
	removing.SetLimit(8) // the engine waits for its disk after each
	for _, volume := range volumes {
		if volume.Role == engine.RoleMask {
			removing.Go(func() error { return docker.RemoveVolume(ctx, volume.Name) })
		}
	}
	return removing.Wait()
}
