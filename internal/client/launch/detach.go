package launch

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/client/detached"
	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// errKept means that the session is the supervisor's now.
var errKept = errors.New("the session is detached")

// keep starts the command as a detached session, and prints its id.
func (l *launcher) keep(ctx context.Context, box *sandbox.Sandbox, command wire.Exec) error {
	kept, err := box.Keep(ctx, session.Unattended(command, l.streams))
	if err != nil {
		return err
	}
	fmt.Fprintln(l.streams.Out, kept.ID)
	l.streams.Notice("the session runs in the background; `agentbox attach %s` returns to it", kept.ID)
	return errKept
}

// tellEnded passes on, once, what detached sessions were told at their end.
func (l *launcher) tellEnded() {
	store := detached.Of(l.state.Project(l.project.ID))
	for _, ended := range store.List() {
		if notices, untold := store.TakeNotices(ended.ID); untold {
			l.streams.Notice("the detached session %s (%s) ended with status %d; `agentbox attach %[1]s` shows its last output",
				ended.ID, ended.Command, ended.Exit.Status)
			l.tell(notices)
		}
	}
}
