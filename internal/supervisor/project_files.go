package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// projectFiles is what the guards of the project's files share.
type projectFiles struct {
	tree     *tree.Tree
	watcher  *tree.Watcher
	restorer *remount.Restorer
	// masked are the folders, relative to the project, that the sandbox has volumes on.
	masked []string
	// sources are the paths in the project that its own Compose files mount.
	sources []string
}

// indexProject runs before the spec has any mount of ours.
func (s *supervisor) indexProject() (err error) {
	for _, mount := range s.spec.Service.Volumes {
		if mount.Type == types.VolumeTypeBind && mount.Source != s.Project.Root && hostpath.Contains(s.Project.Root, mount.Source) {
			s.sources = append(s.sources, mount.Source)
		}
	}
	if s.masked, err = mask.Dirs(s.spec.Config); err == nil {
		s.tree = tree.Load(s.Project.Root, s.State.Project(s.Project.ID).Path("tree"), s.masked)
	}
	return err
}

// watchProject runs before the container is created, so that no change falls before the watch.
func (s *supervisor) watchProject() error {
	dir := s.State.Project(s.Project.ID).Path("watch")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	s.watcher = s.tree.Watch(dir)
	s.restorer = &remount.Restorer{Engine: s.engine, Container: s.name, Guest: s.host.Guest, Stop: s.end}
	s.restorer.Freeze = func(ctx context.Context, frozen bool) error { return s.guest.Call(ctx, wire.OpFreeze, frozen, nil) }
	return nil
}

// catchUp returns when the guards have handled every change so far.
func (s *supervisor) catchUp() error {
	err := s.watcher.Sync(s.ctx)
	if errors.Is(err, fs.ErrClosed) || s.ctx.Err() != nil {
		_, err = s.tree.Refresh()
	}
	return cmp.Or(err, s.tree.Ensure())
}

// watchSources guards the binds whose source lies in the project. Another sandbox
// could swap one for a link after it was checked, and before the engine mounts it.
// Call the result once the container runs.
func (s *supervisor) watchSources() (verify func() error, err error) {
	if len(s.sources) == 0 {
		return func() error { return nil }, nil
	}
	if err := s.watcher.Sync(s.ctx); err != nil {
		return nil, err
	}
	var moved atomic.Pointer[string]
	s.watcher.Subscribe(func(change tree.Change) {
		for _, path := range change.Placed {
			if slices.ContainsFunc(s.sources, func(source string) bool { return hostpath.Contains(path, source) }) {
				moved.Store(&path)
			}
		}
	})
	refuseLinks := func() (err error) {
		for _, source := range s.sources {
			err = errors.Join(err, trust.RefuseLinks(source, []string{s.Project.Root}))
		}
		return err
	}
	return func() error {
		if err := s.catchUp(); err != nil {
			return err
		}
		if path := moved.Load(); path != nil {
			return fmt.Errorf("%s was replaced while the sandbox started, so its mount may lead elsewhere; check it, and run again", *path)
		}
		return refuseLinks()
	}, refuseLinks()
}
