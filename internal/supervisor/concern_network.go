package supervisor

import (
	"os"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/egress"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// openGateway comes before the concerns, since several of them use the gateway.
func (s *supervisor) openGateway() (err error) {
	s.gateway, err = egress.New(egress.Config{
		State: s.State, Project: s.Project, SandboxName: s.name,
		Network: s.spec.Settings.Network, Secrets: s.spec.Settings.Secrets, Environ: os.Environ(),
	})
	return err
}

// outboundConnections serves the sandbox's outbound connections, and gives each session its keys and base URLs.
func outboundConnections(s *supervisor) (concern, error) {
	dial := func(stream *wire.Stream, target wire.Dial) error {
		if s.isService(target.Host) {
			s.serveService(stream, target)
		} else {
			s.gateway.Serve(s.ctx, stream, target.Host, target.Port)
		}
		return nil
	}
	return concern{
		files:  s.gateway.Files(),
		calls:  wire.Handlers{wire.OpDial: wire.Streaming(dial)},
		attach: s.admitToNetwork,
		end:    s.gateway.Close,
	}, nil
}

func (s *supervisor) admit(hostEnv []string) (egress.Grant, error) {
	return s.gateway.Admit(hostEnv, s.agents.Installed(s.State))
}

func (s *supervisor) admitToNetwork(v *visit) error {
	grant, err := s.admit(v.hostEnv)
	if err != nil {
		return err
	}
	v.setEnv(grant.Env...)
	for _, notice := range grant.Notices {
		v.notify("%s", notice)
	}
	if s.spec.HasOwnNetwork() && len(grant.Placeholders) > 0 {
		v.notify("with a network_mode, connections bypass agentbox, so the placeholders in %s do not work; pass a real value with `run -e NAME`",
			strings.Join(grant.Placeholders, ", "))
	}
	// On the host's own network its ports are there already, and a listener would dial itself.
	if s.spec.Service.NetworkMode != "host" {
		for _, port := range grant.HostPorts {
			if err := s.guest.Call(s.ctx, wire.OpHostPort, port, nil); err != nil {
				v.notify("%s", ui.OneLine(err.Error()))
			}
		}
	}
	since := time.Now()
	v.later(func() {
		for _, notice := range s.gateway.Notices(since) {
			v.notify("%s", notice)
		}
	})
	return nil
}

func (c *client) network(any) (wire.Network, error) {
	if !c.isRunning() {
		return wire.Network{}, errNotRunning
	}
	return c.describeNetwork()
}

func (s *supervisor) describeNetwork() (wire.Network, error) {
	described, err := s.gateway.Describe()
	described.Bypassed = s.spec.HasOwnNetwork()
	return described, err
}
