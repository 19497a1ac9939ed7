package supervisor

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/sweep"
	"github.com/agentbox-cli/agentbox/internal/lib/heir"
	"github.com/agentbox-cli/agentbox/internal/network/services"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// UnseenFlag tells launch.RecoverCommand that no user reads its output.
const UnseenFlag = "unseen"

// removalPatience bounds the wait for the engine to remove a container.
const removalPatience = time.Minute

// succession has the project swept at once if this process dies, since the host's git may run before the next agentbox command.
func succession(s *supervisor) (concern, error) {
	waiting, err := heir.Will{Args: []string{launch.RecoverCommand, "--" + UnseenFlag, s.Project.Root}, Output: os.Stderr}.Appoint()
	if err != nil {
		log.Printf("if this supervisor dies, the sweep waits for the next command: %v", err)
		return concern{}, nil
	}
	return concern{end: waiting.Dismiss}, nil
}

// Recover does the last sweep for a project's supervisors that died, and reports whether there was one to do.
// It removes their containers first, as what those wrote after the sweep would pass for the user's.
// With no sandbox running or crashed, it costs one stat.
func Recover(ctx context.Context, st state.Dir, p project.Project) (swept bool, err error) {
	guard := sweep.New(st, p)
	if !guard.IsOpen() {
		return false, nil
	}
	if dead := abandoned(st, p); len(dead) > 0 {
		err = errors.Join(removeContainers(ctx, p, dead), services.Recover(ctx, st))
	}
	swept, sweepErr := guard.Finish(ctx)
	return swept, errors.Join(err, sweepErr)
}

func abandoned(st state.Dir, p project.Project) []sandbox.Socket {
	return slices.DeleteFunc(sandbox.Sockets(st, p.ID), func(socket sandbox.Socket) bool { return !socket.Abandoned() })
}

// removeContainers leaves the sockets, since the engine may still be creating a container that was asked for.
func removeContainers(ctx context.Context, p project.Project, dead []sandbox.Socket) error {
	ctx, cancel := context.WithTimeout(ctx, removalPatience)
	defer cancel()
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil //nolint:nilerr // a guest ends by itself when its supervisor has
	}
	defer e.Close()
	for _, socket := range dead {
		err = errors.Join(err, e.Remove(ctx, socket.ContainerName(p)))
	}
	return err
}

// removeAbandoned removes what killed supervisors left. A container that they had not yet started never ends by itself.
func (s *supervisor) removeAbandoned() {
	ctx, cancel := context.WithTimeout(context.Background(), removalPatience)
	defer cancel()
	s.doors().RemoveAbandoned()
	for _, socket := range sandbox.Sockets(s.State, s.Project.ID) {
		if socket == s.Socket || !socket.Abandoned() {
			continue
		}
		if err := s.engine.Remove(ctx, socket.ContainerName(s.Project)); err != nil {
			log.Print(err)
			continue
		}
		_ = os.Remove(string(socket))
	}
}
