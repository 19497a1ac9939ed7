package supervisor

import (
	"context"
	"io"
	"log"
	"os"
	"strings"
	"sync/atomic"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/lib/capped"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// agentLaunches launches agents, and keeps their settings, history and logins in step with the host.
func agentLaunches(s *supervisor) (concern, error) {
	keeper, err := agenthome.Open(agenthome.Config{
		State: s.State, Project: s.Project, Catalog: s.agents, Home: s.host.User.Home,
		Getenv: os.Getenv, Image: s.spec.Service.Image, Missing: s.missingPrograms,
	})
	if err != nil {
		return concern{}, err
	}
	installed := store.New(s.State).Names
	keeper.Start(installed())

	report := func(v *visit) error {
		for _, notice := range keeper.Notices() {
			v.notify("%s", notice)
		}
		return nil
	}
	launches := &launcher{supervisor: s}
	var joined atomic.Bool
	return concern{
		calls: wire.Handlers{wire.OpLaunch: wire.Unary(func(request wire.LaunchRequest) (wire.Launch, error) {
			plan, err := launches.launch(request)
			if err == nil {
				keeper.Launch(request.Agent, request.Env)
			}
			return plan, err
		})},
		ready: func() error {
			keeper.Booted()
			return nil
		},
		attach: func(v *visit) error {
			if joined.Swap(true) { // the first session comes right after Start
				keeper.Attach(installed())
			}
			return report(v)
		},
		detach: func(v *visit) error {
			keeper.Detach()
			return report(v)
		},
		end: func() {
			launches.release()
			err := keeper.Close()
			if unsaid := keeper.Notices(); err != nil || len(unsaid) > 0 {
				log.Print(unsaid, err)
			}
		},
	}, nil
}

// missingPrograms returns the commands and paths that a session would not find.
func (s *supervisor) missingPrograms(programs []string) ([]string, error) {
	const script = `for p; do command -v -- "$p" >/dev/null || test -e "$p" || printf '%s\n' "$p"; done`
	ctx, cancel := context.WithTimeout(s.ctx, guestPatience)
	defer cancel()
	// Hooks use bash's builtins too.
	argv := append([]string{"/bin/sh", "-c", `exec "$(command -v bash || echo sh)" -c "$0" sh "$@"`, script}, programs...)
	missing := capped.Whole{Limit: wire.MaxGuestFrame}
	_, err := s.runInGuest(ctx, wire.Exec{Argv: argv, Dir: []byte("/")}, &missing, io.Discard)
	return strings.Split(string(missing.Data), "\n"), err
}
