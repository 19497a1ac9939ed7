package supervisor

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// A concern is host-side work that follows a sandbox's life. Each has a concern_*.go
// with its constructor, and with its steps of the start. Any field may be empty.
type concern struct {
	// files are written by the guest at boot.
	files []wire.File
	// calls are what the guest may ask of this concern.
	calls wire.Handlers
	// ready runs after boot, before the first session.
	ready func() error
	// attach runs before each session. An error refuses the session.
	attach func(*visit) error
	// detach runs before `run` returns. After the last session, nothing runs in the sandbox any more.
	detach func(*visit) error
	// end runs when the container is gone, also after a failed start.
	end func()
}

// constructors run side by side while the container starts, before anything runs in it. They end in reverse order.
var constructors = []func(*supervisor) (concern, error){
	succession,
	checkpoints,
	sharedServices, // early, so that it ends late: services may take seconds to stop
	timeZone,
	publishedPorts,
	witnessWrites,
	secretFiles,
	gitMounts,
	otherBranches,
	agentLaunches,
	browserLogins,
	toolchains,
	foreignBuilds,
	missingLimits,
	outboundConnections,
	unlistedMasks,
	registries,
	authorities,
	feedCaches,
}

func (s *supervisor) makeConcerns() error {
	s.concerns = make([]concern, len(constructors))
	var group errgroup.Group
	for i, construct := range constructors {
		group.Go(func() (err error) {
			s.concerns[i], err = construct(s)
			return err
		})
	}
	return group.Wait()
}

func (s *supervisor) attachConcerns(v *visit) error {
	if err := s.catchUp(); err != nil {
		return err
	}
	if s.ctx.Err() != nil { // a guard could not be restored
		return context.Cause(s.ctx)
	}
	var group errgroup.Group
	for _, c := range s.concerns {
		if c.attach != nil {
			group.Go(func() error { return c.attach(v) })
		}
	}
	return group.Wait()
}

func (s *supervisor) detachConcerns(v *visit) {
	if err := s.catchUp(); err != nil {
		v.notify("%v", err)
	}
	var group sync.WaitGroup
	for _, c := range s.concerns {
		if c.detach != nil {
			group.Go(func() {
				if err := c.detach(v); err != nil {
					v.notify("%v", err)
				}
			})
		}
	}
	group.Wait()
	for _, work := range v.atDetach {
		work()
	}
}

func (s *supervisor) endConcerns() {
	if s.watcher != nil {
		s.watcher.Close()
	}
	s.git.end()
	for _, c := range slices.Backward(s.concerns) {
		if c.end != nil {
			c.end()
		}
	}
}
