package supervisor

import (
	"runtime"

	"github.com/agentbox-cli/agentbox/internal/install/store"
)

// foreignBuilds points out agents that were downloaded for the host's processor, where the engine has another.
func foreignBuilds(s *supervisor) (concern, error) {
	arch, programs := s.host.Engine.Arch, store.New(s.State)
	if arch == runtime.GOARCH {
		return concern{}, nil
	}
	for _, name := range programs.Names() {
		if current, err := programs.Current(name); err == nil && current.Arch != arch {
			s.notify("%s is built for %s, and the Docker engine runs %s; run `agentbox agent update --arch %[3]s`", name, current.Arch, arch)
		}
	}
	return concern{}, nil
}
