package supervisor

import (
	"io"
	"os"

	"github.com/agentbox-cli/agentbox/internal/network/registry"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func (s *supervisor) mountHostCaches() (err error) {
	if s.spec.Settings.HostCaches {
		s.hostCaches, err = s.hostClients().Caches(s.ctx, s.spec.Settings)
	}
	for _, cache := range s.hostCaches {
		s.spec.AddMounts(spec.Bind(cache.Source, cache.Target, true))
	}
	return err
}

// feedCaches links the host's downloads into the project's cache, and unlinks them once host_caches is off.
func feedCaches(s *supervisor) (concern, error) {
	marker := s.State.Project(s.Project.ID).Path("host-caches-fed")
	run := func(argv []string) {
		exit, err := s.runInGuest(s.ctx, wire.Exec{Argv: argv, Dir: []byte("/")}, io.Discard, io.Discard)
		if err != nil || exit.Status != 0 {
			s.notify("cannot update the links to this machine's package caches; `agentbox clean` empties the project's cache")
		}
	}
	return concern{ready: func() error {
		if len(s.hostCaches) == 0 {
			if os.Remove(marker) == nil && len(s.spec.Settings.Toolchains) > 0 {
				run(registry.Unfeed())
			}
			return nil
		}
		for _, cache := range s.hostCaches {
			run(cache.Feed())
		}
		return os.WriteFile(marker, nil, 0o600)
	}}, nil
}
