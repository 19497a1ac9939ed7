package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// CleanOptions say how much Clean removes, and whether it asks.
type CleanOptions struct {
	Yes bool
	// Volumes also removes the sandbox's home and the volumes that the user declared.
	Volumes bool
}

// removal is one line of what Clean is about to do.
type removal struct {
	what   string
	remove func() error
}

// Clean lists and removes what agentbox made for the project around dir.
func (w Workflow) Clean(ctx context.Context, dir string, options CleanOptions) error {
	p, err := w.projectToClean(dir)
	if err != nil {
		return err
	}
	docker, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer docker.Close()
	running, err := sandbox.List(ctx, w.State, p.ID)
	if err != nil {
		running.Close()
		return err
	}
	defer running.Close()
	removals, kept, err := w.planClean(ctx, docker, p, options.Volumes)
	if err != nil {
		return err
	}

	for _, box := range running.Live() {
		w.say("stop    sandbox %s, ending its sessions", box.Name)
	}
	for _, r := range removals {
		w.say("remove  %s", r.what)
	}
	for _, what := range kept {
		w.say("keep    %s; --volumes removes it", what)
	}
	if len(removals) == 0 {
		w.say("There is nothing to remove.")
		return nil
	}
	if err := w.confirmRemoval(ctx, "clean", options.Yes); err != nil {
		return err
	}
	if err := running.Stop(ctx); err != nil {
		return err
	}
	for _, r := range removals {
		if err := r.remove(); err != nil {
			return fmt.Errorf("%w; `agentbox clean` goes on from there", err)
		}
	}
	w.say("Cleaned %s.", p.Root)
	return nil
}

// projectToClean also finds a project that was cleaned before, for what was kept then.
func (w Workflow) projectToClean(dir string) (project.Project, error) {
	here, err := project.At(dir, w.State)
	if err != nil {
		return here, err
	}
	if _, err := os.Stat(w.State.Project(here.ID).Path()); err == nil {
		return here, nil
	}
	return project.Find(here.Root, w.State)
}

// planClean puts the files last, so that a failure leaves a project that can be cleaned again.
func (w Workflow) planClean(ctx context.Context, docker *engine.Engine, p project.Project, all bool) (removals []removal, kept []string, err error) {
	files, err := scaffold.Read(p)
	if err != nil {
		return nil, nil, err
	}
	volumes, err := docker.Volumes(ctx, p.ID)
	if err != nil {
		return nil, nil, err
	}
	add := func(isData bool, r removal) {
		if isData && !all {
			kept = append(kept, r.what)
		} else {
			removals = append(removals, r)
		}
	}
	for _, volume := range volumes {
		role := volume.Role
		if role != engine.RoleMask && role != engine.RoleCache {
			role = "data"
		}
		add(role == "data", removal{role + " volume " + volume.Name, func() error { return docker.RemoveVolume(ctx, volume.Name) }})
	}
	addState := func(isData bool, what string, paths ...string) {
		if paths = slices.DeleteFunc(paths, func(path string) bool { return !hostpath.Exists(path) }); len(paths) > 0 {
			add(isData, removal{what, func() error { return removeAll(paths) }})
		}
	}
	dir := w.State.Project(p.ID)
	// The records of what was synced describe the home, and go with it.
	addState(true, "the sandbox's home and history, "+dir.Home(), dir.Path("agents"), dir.Home())
	addState(true, "the sandbox's own git config, hooks and local agent settings", dir.GitCopies(), dir.RoutineCopies())
	addState(true, "the checkpoints for undo, "+dir.Checkpoints(), dir.Checkpoints())
	addState(false, "the cached spec, with the variables that it uses", dir.MergedConfig(), dir.LastContainer())
	if hostpath.Exists(p.ConfigDir()) && !p.IsWorktree() {
		add(false, removal{fmt.Sprintf("%s (%s)", p.ConfigDir(), list(slices.Sorted(maps.Keys(files)))), func() error { return w.removeFiles(p) }})
	}
	return removals, kept, nil
}

func removeAll(paths []string) error {
	for _, path := range paths {
		if err := nofollow.RemoveTree(path); err != nil {
			return err
		}
	}
	return nil
}

func (w Workflow) confirmRemoval(ctx context.Context, command string, yes bool) error {
	if yes {
		return nil
	}
	agreed, err := w.Confirm(ctx, "Go ahead?", false)
	if errors.Is(err, ui.ErrNoTerminal) {
		return fmt.Errorf("nothing was removed, as there is no terminal to ask on; run `agentbox %s --yes`", command)
	} else if err == nil && !agreed {
		return errors.New("nothing was removed")
	}
	return err
}

// removeFiles reads the files anew, as they may have changed while the question was open.
func (w Workflow) removeFiles(p project.Project) error {
	files, err := scaffold.Read(p)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	masked, _ := mask.Dirs(project.Config{Files: files}) // a bad list never had mount points
	for _, dir := range masked {
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			_ = root.Remove(dir) // only a bare mount point is empty
		}
	}
	backup, err := scaffold.Uninstall(w.State, p, files)
	if backup != "" {
		w.say("Backed up your files to %s", backup)
	}
	return err
}
