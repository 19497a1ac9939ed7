package prune

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

func (p *planner) projects(all bool) {
	places := p.whereabouts()
	for _, id := range slices.Sorted(maps.Keys(places)) {
		place, doubt := places[id], ""
		switch {
		case place.Root == "" || !place.Missing():
			if place.Disk != "" && !p.isRunning(id) {
				p.removeContainers("left by a start that was killed", id, func(c engine.Container) bool {
					return c.NeverStarted && c.Labels[engine.LabelProject] == id && c.Labels[engine.LabelRole] == ""
				})
			}
		case p.isRunning(id):
			doubt = "a sandbox of it still runs; `agentbox stop` ends that"
		case place.Disk == "" && !all:
			doubt = fmt.Sprintf("%s has no record of it, so it may be another machine's; --all removes it", p.state)
		case !all && !place.DiskMounted():
			doubt = fmt.Sprintf("its disk, %s, is not mounted; --all removes it", place.Disk)
		default:
			p.removeProject(id, place)
			continue
		}
		p.staying = append(p.staying, p.state.Project(id))
		if doubt != "" {
			p.Keep = append(p.Keep, Item{Kind: "project", Name: place.Root, Why: doubt})
		}
	}
}

// whereabouts has each of the user's projects. One that only the engine knows has no Disk, and one that nobody knows no Root.
func (p *planner) whereabouts() map[string]project.Whereabouts {
	places := map[string]project.Whereabouts{}
	entries, _ := os.ReadDir(p.state.Projects()) // no folder, no projects
	for _, entry := range entries {
		places[entry.Name()] = project.Whereabouts{}
		if place, ok := project.Recorded(p.state.Project(entry.Name())); ok && project.IsOwn(entry.Name(), place.Root) {
			places[entry.Name()] = place
		}
	}
	objects := slices.Concat(p.found.Volumes, p.found.Networks)
	for _, c := range p.found.Containers {
		objects = append(objects, c.Object)
	}
	for _, object := range objects {
		if id, root := object.Labels[engine.LabelProject], object.Labels[engine.LabelPath]; places[id].Root == "" && project.IsOwn(id, root) {
			places[id] = project.Whereabouts{Root: root}
		}
	}
	return places
}

func (p *planner) isRunning(id string) bool {
	return slices.ContainsFunc(sandbox.Sockets(p.state, id), func(socket sandbox.Socket) bool { return !socket.Abandoned() })
}

// removeProject puts the state last, since that vouches for the rest.
func (p *planner) removeProject(id string, place project.Whereabouts) {
	why, first := place.Root+" is gone", len(p.Remove)
	p.removeContainers(why, id, func(c engine.Container) bool { return c.Labels[engine.LabelProject] == id })
	addEach := func(kind string, objects []engine.Object, remove func(context.Context, string) error) {
		for _, object := range objects {
			if object.Labels[engine.LabelProject] == id {
				p.add(kind, object.Name, why, id, func(ctx context.Context) error { return remove(ctx, object.Name) })
			}
		}
	}
	addEach("network", p.found.Networks, p.engine.RemoveNetwork)
	addEach("volume", p.found.Volumes, p.engine.RemoveVolume)
	dir := p.state.Project(id).Path()
	if _, err := os.Stat(dir); err == nil {
		p.add("state", dir, why+"; this holds its home, history and checkpoints", id, func(context.Context) error {
			if err := os.RemoveAll(sandbox.SocketDir(p.state, id)); err != nil {
				return err
			}
			return nofollow.RemoveTree(dir)
		})
	}
	// The question may stay open for long, and the list may remind the user to put a folder back.
	for i, item := range p.Remove[first:] {
		p.Remove[first+i].remove = func(ctx context.Context) error {
			if !place.Missing() {
				return fmt.Errorf("%s is back, and keeps what it has", place.Root)
			}
			return item.remove(ctx)
		}
	}
}
