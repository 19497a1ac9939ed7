package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// defaultGracePeriod is Compose's.
	defaultGracePeriod = 10 * time.Second
	maxHookOutput      = 4 << 10
)

// hooks runs the sandbox's own post_start and pre_stop. They go through the guest, since
// what the engine's exec starts would be root with the guest's capabilities.
type hooks struct {
	// env is what a session of the creator's shell would get.
	env []string
	// due is set once post_start has succeeded.
	due     bool
	stopped sync.Once
}

// postStart runs when the services are up, before the first session.
func (s *supervisor) postStart(streams ui.Streams) error {
	all := slices.Concat(s.spec.Service.PostStart, s.spec.Service.PreStop)
	if len(all) == 0 {
		return nil
	}
	if slices.ContainsFunc(all, func(hook types.ServiceHook) bool { return hook.Privileged }) {
		return errors.New("a hook of the agentbox service cannot be `privileged`; give it `user: root`, and the service what it needs under `cap_add`")
	}
	v := &visit{hostEnv: os.Environ()}
	if err := s.admitToNetwork(v); err != nil {
		return err
	}
	s.hooks.env = slices.Concat(v.env, s.services.env)
	for _, hook := range s.spec.Service.PostStart {
		if ui.IsTerminal(streams.Err) {
			streams.Notice("running post_start: %.80s", ui.OneLine(strings.Join(hook.Command, " ")))
		}
		if err := s.runHook(s.ctx, "post_start", hook); err != nil {
			return err
		}
	}
	s.hooks.due = true
	return nil
}

// preStop runs before the sandbox's processes are ended, for at most its stop_grace_period.
func (s *supervisor) preStop() {
	if !s.hooks.due {
		return
	}
	s.hooks.stopped.Do(func() {
		limit := defaultGracePeriod
		if period := s.spec.Service.StopGracePeriod; period != nil {
			limit = time.Duration(*period)
		}
		late := fmt.Errorf("it took longer than %s; raise stop_grace_period", limit)
		ctx, cancel := context.WithTimeoutCause(context.Background(), limit, late)
		defer cancel()
		for _, hook := range s.spec.Service.PreStop {
			if err := s.runHook(ctx, "pre_stop", hook); err != nil {
				s.notify("%v", err)
				return
			}
		}
	})
}

func (s *supervisor) runHook(ctx context.Context, kind string, hook types.ServiceHook) error {
	if len(hook.Command) == 0 {
		return fmt.Errorf("a %s hook has no command; give it one in .agentbox/local.yml", kind)
	}
	request := wire.Exec{
		Argv: wire.Words(hook.Command), Env: slices.Concat(s.hooks.env, hook.Environment.ToMapping().Values()),
		Dir: []byte(hook.WorkingDir), User: hook.User, NoInput: true,
	}
	if user, _, _ := strings.Cut(hook.User, ":"); user == "0" || user == wire.Root {
		request.User = wire.Root
	}
	output := capped.Tail{Limit: maxHookOutput}
	exit, err := s.runInGuest(ctx, request, &output, &output)
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil && exit.Status != 0:
		err = fmt.Errorf("exit status %d", exit.Status)
	case err == nil:
		return nil
	}
	message := fmt.Sprintf("the %s hook `%.80s` in .agentbox failed: %v\n%s", kind, strings.Join(hook.Command, " "), err, output.Data)
	return errors.New(ui.Printable(strings.TrimSpace(message)))
}
