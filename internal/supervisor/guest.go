package supervisor

import (
	"context"
	"io"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// runInGuest runs a command of the supervisor's own to its end, or until ctx ends.
func (s *supervisor) runInGuest(ctx context.Context, request wire.Exec, stdout, stderr io.Writer) (wire.Exit, error) {
	process, err := sandbox.GuestOver(s.guest).Start(ctx, request)
	if err != nil {
		return wire.Exit{}, err
	}
	defer context.AfterFunc(ctx, process.HangUp)()
	// Nobody would resume one that is stopped.
	return process.Wait(sandbox.Output{Stdout: stdout, Stderr: stderr, Stopped: process.HangUp})
}
