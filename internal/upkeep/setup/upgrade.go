package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
)

// Upgrade brings the skeleton, and the project around dir with its image, to this agentbox's config version.
func (w Workflow) Upgrade(ctx context.Context, dir string, force bool) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	p, findErr := project.Find(dir, w.State)
	if findErr != nil && !scaffold.HasSkeleton(w.State) {
		return findErr
	}
	skeleton, err := w.upgradeSkeleton(force)
	if err != nil {
		return err
	}
	if findErr == nil {
		err = w.upgradeProject(skeleton, p.Main(), force)
	}
	skeleton.Close()
	if findErr != nil {
		w.Notice("this folder is in no project; `agentbox upgrade PATH` upgrades those below a folder")
		return nil
	} else if err != nil {
		return err
	}

	switch tag, err := supervisor.BuildImage(ctx, w.Streams, w.State, p); {
	case errors.Is(err, trust.ErrNotApproved):
		w.Notice("the image is left to the next run, since %v", err)
	case err != nil:
		return fmt.Errorf("the files are upgraded, but the image is left to the next run: %w", err)
	default:
		w.say("%s: the image is ready", tag)
	}
	return nil
}

// UpgradeAll upgrades the skeleton and every project at most depth folders below dir. It goes on past a failure.
func (w Workflow) UpgradeAll(ctx context.Context, dir string, depth uint, force bool) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot look for projects: %w", err)
	}
	skeleton, err := w.upgradeSkeleton(force)
	if err != nil {
		return err
	}
	defer skeleton.Close()

	projects, failed := w.projectsBelow(ctx, dir, depth), 0
	for _, p := range projects {
		if ctx.Err() != nil {
			break
		}
		if err := w.upgradeProject(skeleton, p, force); err != nil {
			w.say("%s: failed: %v", p.Root, err)
			failed++
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(projects) == 0:
		w.Notice("found no project in %s; --depth %d looks further", dir, depth+1)
	case failed > 0:
		return fmt.Errorf("%d of %d projects were not upgraded", failed, len(projects))
	}
	return nil
}

// upgradeSkeleton creates none: that is left to init, which has questions to ask.
func (w Workflow) upgradeSkeleton(force bool) (*scaffold.Skeleton, error) {
	skeleton, err := scaffold.OpenSkeleton(w.State)
	if err != nil || !scaffold.HasSkeleton(w.State) {
		return skeleton, err
	}
	outcome, err := skeleton.Refresh(force)
	if err != nil {
		skeleton.Close()
		return nil, err
	}
	w.reportUpgrade(w.State.Skeleton(), outcome)
	return skeleton, nil
}

func (w Workflow) upgradeProject(skeleton *scaffold.Skeleton, p project.Project, force bool) error {
	outcome, err := skeleton.Install(p, scaffold.Install{Force: force})
	if err == nil {
		w.reportUpgrade(p.Root, outcome)
	}
	return err
}

// projectsBelow follows no link, since one in a project may be a sandbox's.
func (w Workflow) projectsBelow(ctx context.Context, dir string, depth uint) []project.Project {
	var found []project.Project
	if hostpath.Exists(filepath.Join(dir, project.ConfigDirName)) {
		// The folder that holds the user's own .agentbox is refused here.
		if p, err := project.At(dir, w.State); err == nil {
			found = append(found, p)
		}
	}
	if depth == 0 || ctx.Err() != nil {
		return found
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.Notice("skipped a folder: %v", err)
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name != project.ConfigDirName && name != ".git" && name != "node_modules" {
			found = append(found, w.projectsBelow(ctx, filepath.Join(dir, name), depth-1)...)
		}
	}
	return found
}
