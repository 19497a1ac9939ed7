// Package launch is the workflow of `agentbox run`: join the project's sandbox
// or have a supervisor start one, run a session, and report on its end.
//
// It runs before the program's heavy packages are initialised (see package
// quickrun), so it and what it imports must stay small.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

type launcher struct {
	Options
	streams ui.Streams
	state   state.Dir
	project project.Project
	// onTerminal means that notices went to one at the start.
	onTerminal bool
}

// Run runs a command in the sandbox of the project around the working directory.
// A command that fails yields ui.ExitStatus.
func Run(ctx context.Context, streams ui.Streams, st state.Dir, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return fmt.Errorf("cannot tell the current folder: %w; change to the project", err)
	}
	dir = hostpath.RealPath(dir)
	l := &launcher{Options: options, streams: streams, state: st, onTerminal: ui.IsTerminal(streams.Err)}
	if l.project, err = project.Find(dir, st); err != nil {
		return err
	}
	if l.Worktree != "" {
		if dir, err = l.enterWorktree(ctx, dir); err != nil {
			return err
		}
	}
	box, welcome, err := l.open(ctx)
	if err != nil {
		return err
	}
	defer box.Close()
	l.tellEnded()
	l.tell(welcome.Notices)

	// From here on, signals are the command's.
	ctx = context.WithoutCancel(ctx)
	exit, runErr := l.runSession(ctx, box, wire.Exec{
		Argv: l.Command,
		Env:  slices.Concat(session.Env(), welcome.Env, l.Env),
		Dir:  []byte(dir),
		User: l.user(),
	}, welcome.Prepare)
	if errors.Is(runErr, errKept) {
		return nil
	}
	l.tellLimits(exit)
	if err := l.leave(ctx, box); err != nil {
		return err
	}
	return l.outcome(exit, runErr)
}

func (l *launcher) outcome(exit wire.Exit, err error) error {
	var remote *wire.RemoteError
	var output *os.PathError
	switch {
	case errors.As(err, &remote):
		l.streams.Notice("%s", ui.OneLine(remote.Message))
		return ui.ExitStatus(max(uint8(remote.Status), 1))
	case errors.As(err, &output):
		return err
	case err != nil:
		return errors.New("the sandbox ended before the command did; `agentbox run` starts a new one")
	case exit.Status != 0:
		return ui.ExitStatus(exit.Status)
	}
	return nil
}

func (l *launcher) leave(ctx context.Context, box *sandbox.Sandbox) error {
	slow := time.AfterFunc(2*time.Second, func() {
		if ui.IsTerminal(l.streams.Err) {
			l.streams.Notice("checking and saving what the sandbox changed")
		}
	})
	farewell, err := box.Detach(ctx, wire.Detach{Unseen: l.onTerminal && !ui.IsTerminal(l.streams.Err)})
	if slow.Stop(); err != nil {
		return l.supervisorLost()
	}
	l.part(ctx, box, farewell)
	return nil
}

// part shows what a session's end brought, and asks its questions.
func (l *launcher) part(ctx context.Context, box *sandbox.Sandbox, farewell wire.Farewell) {
	l.tell(farewell.Notices)
	for _, question := range farewell.Questions {
		yes := false
		if l.streams.Interactive() {
			fmt.Fprintln(l.streams.Err, ui.Printable(question.Detail))
			yes, _ = l.streams.Confirm(ctx, question.Prompt, false) // a terminal that is gone means no
		}
		notices := []string{question.Unasked}
		if yes {
			var err error
			if notices, err = box.Answer(ctx, question); err != nil {
				notices = []string{err.Error(), question.Unasked}
			}
		}
		l.tell(notices)
	}
}

// supervisorLost returns when the project has been swept, since the shell's next prompt may run git.
func (l *launcher) supervisorLost() error {
	if self, err := os.Executable(); err == nil {
		sweep := exec.Command(self, RecoverCommand, l.project.Root)
		sweep.Stderr = l.streams.Err
		_ = sweep.Run() // it reports its own failure
	}
	return fmt.Errorf("the sandbox's supervisor died, and the sandbox with it; %s may say why, and `agentbox run` starts a new one",
		l.state.Project(l.project.ID).SupervisorLog())
}

func (l *launcher) tell(notices []string) {
	for _, notice := range notices {
		l.streams.Notice("%s", notice)
	}
}

func (l *launcher) tellLimits(exit wire.Exit) {
	if exit.HitProcessLimit {
		l.streams.Notice("the sandbox hit its process limit; to raise it, set pids_limit for the agentbox service in .agentbox/local.yml")
	}
	if exit.HitMemoryLimit {
		l.streams.Notice("the sandbox hit its memory limit, and a process was killed; to raise it, set mem_limit for the agentbox service in .agentbox/local.yml")
	}
}
