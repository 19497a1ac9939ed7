package launch

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/agentbox-cli/agentbox/internal/client/detached"
	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// eraseBelow clears what a program drew under its cursor, where the shell's prompt is about to go.
const eraseBelow = "\x1b[J"

// Attach returns to a detached session, or shows how it ended. A command that fails yields ui.ExitStatus.
func Attach(ctx context.Context, streams ui.Streams, st state.Dir, target Target) error {
	l := &launcher{streams: streams, state: st, project: project.Project{ID: target.ProjectID}}
	store := detached.Of(st.Project(target.ProjectID))
	if target.box == nil {
		return l.showEnded(store, target)
	}
	l.project.Root = target.box.Project
	process, err := target.box.Return(ctx, target.ID)
	if err != nil {
		return fmt.Errorf("cannot attach to %s: %w", target.ID, err)
	}
	if streams.Interactive() {
		streams.Notice("attached to %s (%s); %s detaches", target.ID, target.Command, session.DetachKey)
	}
	exit, runErr := session.Attach(ctx, target.box, process, streams)
	if errors.Is(runErr, session.ErrDetached) {
		fmt.Fprintln(streams.Err)
		if ui.IsTerminal(streams.Err) {
			fmt.Fprint(streams.Err, eraseBelow)
		}
		streams.Notice("detached; `agentbox attach %s` returns to the session", target.ID)
		return nil
	}

	farewell, err := target.box.Collect(context.WithoutCancel(ctx), target.ID)
	switch {
	case err != nil:
		return l.supervisorLost()
	case farewell == nil && !errors.As(runErr, new(*os.PathError)):
		fmt.Fprintln(streams.Err)
		streams.Notice("detached, since another terminal attached to %s", target.ID)
		return nil
	case runErr == nil:
		store.Remove(target.ID)
		l.tellLimits(exit)
		l.part(ctx, target.box, *farewell)
	}
	return l.outcome(exit, runErr)
}

func (l *launcher) showEnded(store detached.Store, target Target) error {
	recent, err := store.Output(target.ID)
	if err == nil {
		output, tidy := session.Borrow(l.streams.Out)
		_, err = output.Write(recent)
		tidy()
	}
	if err != nil {
		return fmt.Errorf("cannot show the output of %s: %w", target.ID, err)
	}
	l.streams.Notice("the session %s (%s) has ended, with status %d", target.ID, target.Command, target.exit.Status)
	notices, _ := store.TakeNotices(target.ID)
	l.tellLimits(target.exit)
	l.tell(notices)
	store.Remove(target.ID)
	return l.outcome(target.exit, nil)
}
