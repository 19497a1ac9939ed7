package supervisor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// A concern is host-side work that follows a sandbox's life. Each has a file
// with its constructor. Any field may be empty.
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

// constructors run side by side while the container starts, before anything runs in it.
var constructors = []func(*supervisor) (concern, error){
	succession,
	holdLifeline,
	checkpoints,
	sharedServices, // early, so that it ends late: services may take seconds to stop
	timeZone,
	publishedPorts,
	witnessWrites,
	secretFiles,
	git,
	otherBranches,
	agentLaunches,
	browserLogins,
	toolchains,
	foreignBuilds,
	missingLimits,
	network,
	unlistedMasks,
	registries,
	authorities,
	feedCaches,
}

// visit is one session, as concerns see it. They run side by side, so they change it only through its methods.
type visit struct {
	// hostEnv is the environment of the shell that the session came from.
	hostEnv []string
	// terminal is true if the session's notices go to one.
	terminal bool
	// last is true at the detach that ends the sandbox.
	last bool
	// prepare is a command that the session runs first. Only one concern sets it.
	prepare []string

	mutex     sync.Mutex
	env       []string
	notices   []string
	questions []wire.Question
	onYes     []func() ([]string, error)
	atDetach  []func()
}

// setEnv adds NAME=VALUE entries to the session's variables.
func (v *visit) setEnv(entries ...string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.env = append(v.env, entries...)
}

func (v *visit) notify(format string, args ...any) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.notices = append(v.notices, fmt.Sprintf(format, args...))
}

// ask puts a question to the user at detach. onYes returns what to tell them.
func (v *visit) ask(question wire.Question, onYes func() ([]string, error)) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	question.ID = len(v.questions)
	v.questions, v.onYes = append(v.questions, question), append(v.onYes, onYes)
}

// later runs work at this session's detach, with what attach knew.
func (v *visit) later(work func()) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.atDetach = append(v.atDetach, work)
}

func (v *visit) takeNotices() []string {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	notices := v.notices
	v.notices = nil
	return notices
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
