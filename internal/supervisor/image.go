package supervisor

import (
	"slices"

	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/launch"
	"github.com/agentbox-cli/agentbox/internal/store"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// planImage names the service's image, which also holds what the installed agents need.
func (s *supervisor) planImage() (err error) {
	wanted := s.spec.Settings
	for _, installed := range s.agents.Only(store.New(s.State).Names()) {
		wanted.Packages = slices.Concat(wanted.Packages, installed.Packages)
	}
	s.image, err = image.Plan(s.spec.Config, s.spec.Service, wanted)
	s.spec.Service.Image = s.image.Tag
	return err
}

func (s *supervisor) ensureImage(streams ui.Streams) error {
	s.spec.Service.Build = nil
	return s.image.Ensure(s.ctx, s.engine, image.Options{
		Rebuild: s.Build == launch.BuildAlways, NoCache: s.Build == launch.BuildNoCache, Streams: streams, State: s.State,
	})
}
