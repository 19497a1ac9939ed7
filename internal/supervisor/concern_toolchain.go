package supervisor

import (
	"slices"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/install/toolchain"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// findPins sees whether the project pins tool versions, and downloads mise the first time one does.
func (s *supervisor) findPins(streams ui.Streams) error {
	s.pins = toolchain.FindPins(s.Project.Root)
	if err := s.allowPinHosts(streams); err != nil {
		return err
	}
	if len(s.pins) == 0 || s.spec.Settings.Network.Mode == settings.None {
		return nil
	}
	return toolchain.Download(s.ctx, streams, s.State, s.Project.Root, s.host.Engine.Arch)
}

// toolchains puts mise and uv in the sandbox, and has a session install the pins that have changed.
func toolchains(s *supervisor) (concern, error) {
	mise := toolchain.MiseFiles(s.State)
	c := concern{files: slices.Concat(mise, toolchain.UVFiles(s.spec.Config))}
	if len(mise) > 0 && len(s.pins) > 0 {
		c.attach = func(v *visit) error {
			v.prepare = toolchain.FindPins(s.Project.Root).InstallCommand(s.State.Project(s.Project.ID))
			return nil
		}
	}
	return c, nil
}

func (s *supervisor) allowPinHosts(streams ui.Streams) error {
	pins := s.pins
	if s.spec.Settings.Network.Mode != settings.Allowlist { // nothing to ask about, but this sandbox too can write a pin
		pins = nil
	}
	hosts, err := pins.AllowedHosts(s.ctx, streams, s.State.Project(s.Project.Main().ID))
	if err != nil {
		return err
	}
	return s.gateway.Allow(hosts...)
}
