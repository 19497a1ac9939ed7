package launch

import (
	"fmt"
	"os"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/engine/headstart"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// SuperviseCommand is the hidden command that runs a supervisor. Its arguments
// are the project's root, the socket's path and a BuildMode.
const SuperviseCommand = "supervise"

// RecoverCommand is the hidden command that finishes the work of one that died. Its argument is the project's root.
const RecoverCommand = "recover-sandbox"

// BuildMode says when a supervisor builds the image.
type BuildMode string

// The build modes.
const (
	BuildIfMissing BuildMode = "if-missing"
	BuildAlways    BuildMode = "always"
	BuildNoCache   BuildMode = "no-cache"
)

// HeadStart is a supervisor's first act. It reads the process's own arguments, and only the first call starts anything.
var HeadStart = sync.OnceValue(func() *headstart.Attempt {
	st, _ := state.Locate() // the launcher has set it
	socket := sandbox.Socket(os.Args[3])
	// The supervisor meets these errors again, and reports them.
	p, _ := project.At(os.Args[2], st)
	config, _ := p.ReadConfig()
	return headstart.Begin(headstart.Options{
		Dir: st.Project(p.ID), Name: socket.ContainerName(p), ConfigDigest: config.Digest(), Alone: func() bool { return socket.IsOnlyOne(st) },
	})
})

func (l *launcher) buildMode() BuildMode {
	switch {
	case l.BuildNoCache:
		return BuildNoCache
	case l.Build:
		return BuildAlways
	}
	return BuildIfMissing
}

// startSupervisor starts this program again, detached, to make a sandbox and outlive this command.
// It borrows this command's stdin and stderr, for questions and progress until the sandbox is ready.
func (l *launcher) startSupervisor() (*sandbox.Sandbox, error) {
	dir := l.state.Project(l.project.ID)
	if err := l.project.Prepare(l.state); err != nil {
		return nil, fmt.Errorf("cannot write the project's state: %w", err)
	}
	socket := sandbox.NewSocket(l.state, l.project.ID)
	conn, err := daemon.Command{
		State: l.state, Socket: socket, Log: dir.SupervisorLog(), Lent: []*os.File{l.streams.In, l.streams.Err},
		Args: []string{SuperviseCommand, l.project.Root, string(socket), string(l.buildMode())},
	}.Start()
	if err != nil {
		return nil, err
	}
	return sandbox.Over(conn), nil
}
