package supervisor

import (
	"os"
	"time"

	"github.com/agentbox-cli/agentbox/internal/egress"
	"github.com/agentbox-cli/agentbox/internal/store"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// network serves the sandbox's outbound connections, and gives each session its keys and base URLs.
func network(s *supervisor) (concern, error) {
	gateway, err := egress.New(egress.Config{
		State: s.State, Project: s.Project, SandboxName: s.name,
		Network: s.spec.Settings.Network, Secrets: s.spec.Settings.Secrets, Environ: os.Environ(),
	})
	if err != nil {
		return concern{}, err
	}
	dial := func(stream *wire.Stream, target wire.Dial) error {
		gateway.Serve(s.ctx, stream, target.Host, target.Port)
		return nil
	}
	attach := func(v *visit) error {
		grant, err := gateway.Admit(v.hostEnv, s.agents.Only(store.New(s.State).Names()))
		if err != nil {
			return err
		}
		v.setEnv(grant.Env...)
		for _, notice := range grant.Notices {
			v.notify("%s", notice)
		}
		for _, port := range grant.HostPorts {
			if err := s.guest.Call(s.ctx, wire.OpHostPort, port, nil); err != nil {
				v.notify("%s", ui.OneLine(err.Error()))
			}
		}
		since := time.Now()
		v.later(func() {
			for _, notice := range gateway.Notices(since) {
				v.notify("%s", notice)
			}
		})
		return nil
	}
	return concern{
		files: gateway.Files(), calls: wire.Handlers{wire.OpDial: wire.Streaming(dial)},
		attach: attach, end: func() { _ = gateway.Close() },
	}, nil
}
