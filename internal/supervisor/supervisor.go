// Package supervisor is the host's side of one sandbox. It creates the
// container, holds the only channel to its guest, admits sessions, and decides
// everything that crosses the boundary. It ends with the last session.
//
// Read Run, then start.go. A client (client*.go) is one command's connection, and a visit is its
// session as the concerns see it. Each concern (concern_*.go) is one feature's part in all that.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/engine/headstart"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/install/toolchain"
	"github.com/agentbox-cli/agentbox/internal/network/egress"
	"github.com/agentbox-cli/agentbox/internal/network/ports"
	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// guestPatience bounds the calls on which the end of a sandbox waits, as the guest may never answer.
const guestPatience = 10 * time.Second

// Options say which sandbox to make.
type Options struct {
	State   state.Dir
	Project project.Project
	Socket  sandbox.Socket
	Build   launch.BuildMode
	Ahead   *headstart.Attempt
}

type supervisor struct {
	Options
	name string
	// ctx ends when the sandbox should. Its cause is what the remaining sessions are told.
	ctx context.Context
	end context.CancelCauseFunc

	// These are set while the sandbox starts, and fixed once started is closed.
	engine      *engine.Engine
	image       image.Recipe
	hostCaches  []registry.HostCache
	host        spec.Host
	spec        *spec.Spec
	agents      agent.Catalog
	gateway     *egress.Gateway
	git         gitGuards
	pins        toolchain.Pins
	containerID string
	checkpoint  *firstCheckpoint
	projectFiles
	ports      ports.Forwarder
	services   otherServices
	hooks      hooks
	hidden     hiddenFiles
	authorship authorship
	// guest is the link to the guest: a shortcut, or else attached itself, which the engine carries.
	guest, attached *wire.Link
	concerns        []concern
	startErr        error
	started         chan struct{}
	// gone is closed when the container has been removed.
	gone chan struct{}

	clients sync.WaitGroup
	// running is held for reading by each process's relay.
	running sync.RWMutex
	// launched holds the name of each agent that has been launched.
	launched sync.Map

	mutex sync.Mutex
	info  wire.Info
	// closing means that no more sessions are admitted.
	closing bool
	notices []string
	held    []*heldSession
}

// errDone ends a sandbox that nobody needs to be told about.
var errDone = errors.New("the last session ended")

var errNotRunning = errors.New("the sandbox is not running")

// Run supervises one sandbox, on the files that package launch handed to this process.
func Run(ctx context.Context, options Options) error {
	listener, creator, err := daemon.Inherit()
	if err != nil {
		return err
	}
	stdin, stderr := daemon.Lent(0, "stdin"), daemon.Lent(1, "stderr")
	s := &supervisor{Options: options, name: options.Socket.ContainerName(options.Project), started: make(chan struct{}), gone: make(chan struct{})}
	s.info = wire.Info{Name: s.name, Project: s.Project.Root, ProjectID: s.Project.ID, Created: time.Now(), Supervisor: os.Getpid()}
	s.ctx, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { s.end(errors.New("the sandbox's supervisor was told to stop")) })

	s.serve(creator, true)
	s.clients.Go(func() { daemon.Accept(listener, func(conn net.Conn) { s.serve(conn, false) }) })

	lent := ui.Streams{In: stdin, Out: stderr, Err: stderr}
	if s.startErr = s.start(lent); s.startErr != nil {
		s.startErr = s.blameEngine(blameContainer(s.startErr))
		s.Ahead.Discard()
		s.end(errDone)
	}
	_ = errors.Join(lent.In.Close(), stderr.Close())
	close(s.started)
	if s.startErr == nil {
		s.clients.Go(s.removeAbandoned)
		go s.settle()
	}

	<-s.ctx.Done()
	s.shutDown()
	_ = listener.Close()
	s.clients.Wait()
	return nil
}

// shutDown keeps the socket until the container is gone, so that the next
// supervisor knows what to remove if this one is killed on the way.
func (s *supervisor) shutDown() {
	s.mutex.Lock()
	s.closing = true
	s.mutex.Unlock()
	if s.guest != nil {
		s.endProcesses()
		s.awaitOutput()
		_, _ = s.guest.Close(), s.attached.Close()
	}
	var err error
	if s.containerID != "" {
		ctx, cancel := context.WithTimeout(context.Background(), removalPatience)
		defer cancel()
		err = s.engine.Remove(ctx, s.containerID)
	}
	s.endConcerns()
	if err == nil {
		err = os.Remove(string(s.Socket))
	}
	if err != nil {
		log.Print(err)
	}
	close(s.gone)
}

// notify keeps a notice for the next session that attaches or detaches.
func (s *supervisor) notify(format string, args ...any) {
	const maxWaiting = 100
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.notices) < maxWaiting {
		s.notices = append(s.notices, fmt.Sprintf(format, args...))
	}
}

func (s *supervisor) takeNotices() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	notices := s.notices
	s.notices = nil
	return notices
}

func (s *supervisor) hasStarted() bool {
	select {
	case <-s.started:
		return true
	default:
		return false
	}
}

func (s *supervisor) isRunning() bool { return s.hasStarted() && s.startErr == nil }
