package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// open attaches to a sandbox. One that is ending refuses, and the search starts over.
func (l *launcher) open(ctx context.Context) (*sandbox.Sandbox, wire.Welcome, error) {
	for {
		box, started, err := l.choose(ctx)
		if err != nil {
			return nil, wire.Welcome{}, err
		}
		welcome, err := l.attach(ctx, box, started)
		if err == nil && !welcome.Ending {
			return box, welcome, nil
		}
		box.Close()
		switch {
		case ctx.Err() != nil || errors.As(err, new(*wire.RemoteError)):
			return nil, wire.Welcome{}, err
		case started && err != nil:
			return nil, wire.Welcome{}, l.supervisorLost()
		case started:
			return nil, wire.Welcome{}, errors.New("the sandbox was stopped while it started")
		}
	}
}

func (l *launcher) attach(ctx context.Context, box *sandbox.Sandbox, started bool) (wire.Welcome, error) {
	if !started {
		config, err := l.project.ReadConfig()
		if err == nil {
			err = config.CheckVersion()
		}
		if err != nil {
			return wire.Welcome{}, &wire.RemoteError{Message: err.Error()}
		}
		if !box.Ready {
			const patience = 3 * time.Second
			defer time.AfterFunc(patience, func() { l.streams.Notice("waiting for the sandbox that another command is starting") }).Stop()
		} else if box.ConfigDigest != config.Digest() {
			l.streams.Notice("the config in .agentbox has changed since this sandbox started; `agentbox run --new` starts one with the changes")
		}
	}
	return box.Attach(ctx, wire.Attach{HostEnv: os.Environ(), Terminal: ui.IsTerminal(l.streams.Err)})
}

// choose finds the sandbox to join, or starts one.
func (l *launcher) choose(ctx context.Context) (box *sandbox.Sandbox, started bool, err error) {
	if box, err := l.find(ctx); box != nil || err != nil {
		return box, false, err
	}
	// The lock is only held until the new socket exists. Commands that come next queue at that socket.
	dir := sandbox.SocketDir(l.state, l.project.ID)
	lock, err := statefile.Lock(filepath.Join(dir, "start.lock"))
	if err != nil {
		return nil, false, fmt.Errorf("cannot use %s: %w", dir, err)
	}
	defer lock.Close()
	if box, err := l.find(ctx); box != nil || err != nil {
		return box, false, err
	}
	box, err = l.startSupervisor()
	return box, true, err
}

// find returns the sandbox that was asked for, or the newest that is ready, or one that is starting.
func (l *launcher) find(ctx context.Context) (chosen *sandbox.Sandbox, err error) {
	if l.startsNew() {
		return nil, nil
	}
	all, err := sandbox.List(ctx, l.state, l.project.ID)
	live := all.Live()
	ready := slices.IndexFunc(live, func(box *sandbox.Sandbox) bool { return box.Ready })
	switch {
	case l.Container != "":
		chosen, err = all.Pick(l.Container)
	case len(live) > 0:
		chosen, err = live[max(ready, 0)], nil
	}
	slices.DeleteFunc(all, func(box *sandbox.Sandbox) bool { return box == chosen }).Close()
	return chosen, err
}
