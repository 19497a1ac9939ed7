// Package prune finds what this user's agentbox left behind, and removes it.
//
// An engine may serve other users and other machines, so a label alone never
// makes something ours: the user's own state has to vouch for it.
package prune

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Item is one thing to remove, or a missing project that is kept.
type Item struct {
	// Kind is container, network, volume, state, image, guest or project.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Why says why it goes, or stays.
	Why     string `json:"why"`
	Removed bool   `json:"removed"`

	project string
	remove  func(context.Context) error
}

// Plan lists what goes, in an order that works, and what stays although its project is missing.
type Plan struct {
	Remove []Item `json:"remove"`
	Keep   []Item `json:"keep"`
}

type planner struct {
	Plan
	state  state.Dir
	engine *engine.Engine
	found  engine.Inventory
	// staying are the projects whose images are in use.
	staying []state.ProjectDir
}

// Find changes nothing. With all, a project also counts as gone when that cannot be proved.
func Find(ctx context.Context, st state.Dir, e *engine.Engine, all bool) (Plan, error) {
	found, err := e.Inventory(ctx)
	if err != nil {
		return Plan{}, err
	}
	p := &planner{Plan: Plan{Remove: []Item{}, Keep: []Item{}}, state: st, engine: e, found: found}
	p.projects(all)
	p.removeContainers("left by a command that was killed", "", func(c engine.Container) bool {
		return c.Creator > 0 && errors.Is(syscall.Kill(c.Creator, 0), syscall.ESRCH)
	})
	p.images()
	p.guests()
	p.guestVolumes()
	return p.Plan, nil
}

// Apply goes on past a failure, but then leaves the rest of that project for the next time.
func (p Plan) Apply(ctx context.Context) error {
	var failures []error
	failed := map[string]bool{}
	for i, item := range p.Remove {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if item.project != "" && failed[item.project] {
			continue
		}
		err := item.remove(ctx)
		p.Remove[i].Removed, failed[item.project] = err == nil, err != nil
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (p *planner) add(kind, name, why, project string, remove func(context.Context) error) {
	p.Remove = append(p.Remove, Item{Kind: kind, Name: name, Why: why, project: project, remove: remove})
}

// removeContainers also takes them out of the inventory, so that they keep no image or guest in use.
func (p *planner) removeContainers(why, project string, match func(engine.Container) bool) {
	p.found.Containers = slices.DeleteFunc(p.found.Containers, func(c engine.Container) bool {
		matches := match(c)
		if matches {
			p.add("container", c.Name, why, project, func(ctx context.Context) error { return p.engine.Remove(ctx, c.ID) })
		}
		return matches
	})
}

func (p *planner) images() {
	ledger := image.Ledger(p.state)
	used := ledger.InUse(p.staying)
	for _, found := range p.found.Images {
		wanted := slices.ContainsFunc(found.Tags, func(tag string) bool { return used[tag] || !image.IsOurTag(tag) })
		hasContainer := slices.ContainsFunc(p.found.Containers, func(c engine.Container) bool { return c.ImageID == found.ID })
		if wanted || hasContainer || !ledger.Built(found.ID) {
			continue
		}
		name := slices.Concat(found.Tags, []string{found.ID[:min(12, len(found.ID))]})[0]
		p.add("image", name, "no project uses it", "", func(ctx context.Context) error {
			if err := p.engine.RemoveImage(ctx, found); err != nil {
				return err
			}
			return ledger.Forget(found.ID)
		})
	}
}

func (p *planner) guests() {
	for _, path := range guestbin.Outdated(p.state) {
		if !p.isMounted(filepath.Base(path)) {
			p.add("guest", path, "another version of agentbox used it", "", func(context.Context) error { return os.Remove(path) })
		}
	}
}

// guestVolumes are on an engine that does not see the user's files.
func (p *planner) guestVolumes() {
	current := engine.GuestVolume(guestbin.Path(p.state, ""))
	for _, name := range p.found.GuestVolumes {
		if !strings.HasPrefix(name, current) && !p.isMounted(name) {
			p.add("volume", name, "another version of agentbox used it", "", func(ctx context.Context) error { return p.engine.RemoveVolume(ctx, name) })
		}
	}
}

// isMounted goes by a name in the path, since an engine in a virtual machine has paths of its own.
func (p *planner) isMounted(name string) bool {
	hasName := func(source string) bool { return slices.Contains(strings.Split(source, "/"), name) }
	return slices.ContainsFunc(p.found.Containers, func(c engine.Container) bool { return slices.ContainsFunc(c.Sources, hasName) })
}
