package launch

import (
	"context"
	"os"

	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// runSession runs the user's command, after the supervisor's preparation if there is one. That gets
// neither the command's input nor its stdout, and only a signal that ends it cancels the command.
func (l *launcher) runSession(ctx context.Context, box *sandbox.Sandbox, command wire.Exec, prepare []string) (wire.Exit, error) {
	const signalled = 128
	if len(prepare) > 0 && command.User != wire.Root {
		nothing, err := os.Open(os.DevNull)
		if err != nil {
			return wire.Exit{}, err
		}
		defer nothing.Close()
		request := wire.Exec{Argv: prepare, Env: command.Env, Dir: command.Dir}
		exit, err := session.Run(ctx, box, request, ui.Streams{In: nothing, Out: l.streams.Err, Err: l.streams.Err})
		if err == nil && exit.Status > signalled {
			return exit, nil
		}
	}
	if l.Detach {
		return wire.Exit{}, l.keep(ctx, box, command)
	}
	return session.Run(ctx, box, command, l.streams)
}
