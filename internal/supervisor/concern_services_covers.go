package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
)

// serviceCovers keeps the secret files hidden from the services that mount the project, as they are from the sandbox.
type serviceCovers struct {
	mutex sync.Mutex
	// wanted are the sandbox's covers, once they differ from those that it started with.
	wanted  []remount.Mount
	changed bool
	keepers map[string]*remount.Keeper
	// running means that the services have started, so that their covers can be restored.
	running bool
}

// mountServices runs just before the services' containers are created.
func (s *supervisor) mountServices(others *types.Project, shared bool) error {
	c := &s.services.covers
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.changed {
		c.wanted = s.hidden.covers
	}
	c.keepers = map[string]*remount.Keeper{}
	for _, name := range s.spec.Services.Names {
		if others.Services[name].Provider != nil {
			continue
		}
		imageVolumes, err := s.engine.ImageVolumes(s.ctx, others.Services[name].Image)
		if err == nil {
			err = s.spec.CompleteMounts(others, name, c.wanted, imageVolumes)
		}
		if err != nil {
			return err
		}
		placed := s.shownIn(name, c.wanted)
		if shared { // a container that runs already may lack any of them
			placed = nil
		}
		restorer := &remount.Restorer{Engine: serviceContainers{s}, Container: name, Guest: s.host.Guest, Stop: s.end}
		c.keepers[name] = restorer.Keep(placed)
	}
	return nil
}

func (s *supervisor) shownIn(service string, covers []remount.Mount) []remount.Mount {
	return slices.DeleteFunc(slices.Clone(covers), func(cover remount.Mount) bool { return len(s.spec.CoversIn(service, cover)) == 0 })
}

// guardServices makes up for what changed while the services started.
func (s *supervisor) guardServices() error {
	c := &s.services.covers
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.running = true
	return s.restoreServiceCovers(tree.Change{})
}

// updateServiceCovers follows the sandbox's covers.
func (s *supervisor) updateServiceCovers(change tree.Change, covers []remount.Mount) error {
	c := &s.services.covers
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.wanted, c.changed = covers, true; !c.running {
		return nil
	}
	return s.restoreServiceCovers(change)
}

func (s *supervisor) restoreServiceCovers(change tree.Change) error {
	var group errgroup.Group
	for name, keeper := range s.services.covers.keepers {
		group.Go(func() error { return keeper.Update(s.ctx, change, s.shownIn(name, s.services.covers.wanted)) })
	}
	return group.Wait()
}

func (c *serviceCovers) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, keeper := range c.keepers {
		keeper.Close()
	}
	c.keepers = nil
}

// serviceContainers lets a restorer treat a service, whose containers another sandbox may replace, as one container.
type serviceContainers struct{ s *supervisor }

func (c serviceContainers) each(ctx context.Context, service string, do func(ctx context.Context, id string) error) error {
	containers, err := c.s.engine.ServiceContainers(ctx, c.s.Project.ID)
	for _, found := range containers {
		if found.Service == service && found.Running {
			err = errors.Join(err, do(ctx, found.ID))
		}
	}
	return err
}

func (c serviceContainers) Pause(ctx context.Context, service string) error {
	return c.each(ctx, service, c.s.engine.Pause)
}

func (c serviceContainers) Resume(ctx context.Context, service string) error {
	return c.each(ctx, service, c.s.engine.Resume)
}

func (c serviceContainers) Remove(ctx context.Context, service string) error {
	return c.each(ctx, service, c.s.engine.Remove)
}

func (c serviceContainers) Remount(ctx context.Context, service, guest string, covers []remount.Mount) error {
	return c.each(ctx, service, func(ctx context.Context, id string) error {
		return c.s.engine.Remount(ctx, id, guest, c.s.spec.CoversIn(service, covers...))
	})
}
