package supervisor

import (
	"context"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// planImage names the service's image, which also holds what the installed agents need.
func (s *supervisor) planImage() (err error) {
	wanted := s.spec.Settings
	for _, installed := range s.agents.Installed(s.State) {
		wanted.Packages = slices.Concat(wanted.Packages, installed.Packages)
	}
	s.image, err = image.Plan(s.spec.Config, s.spec.Service, wanted)
	s.spec.Service.Image = s.image.Tag
	s.spec.Service.Environment = types.NewMappingWithEquals(cabundle.Variables()).OverrideBy(s.spec.Service.Environment)
	return err
}

func (s *supervisor) ensureImage(streams ui.Streams) error {
	s.spec.Service.Build = nil
	if !s.image.Managed && len(s.spec.Settings.Packages) > 0 {
		streams.Notice("x-agentbox.packages is not installed in an image of your own; start its Dockerfile with `ARG AGENTBOX_IMAGE` and `FROM $AGENTBOX_IMAGE`")
	}
	return s.image.Ensure(s.ctx, s.engine, s.imageOptions(streams, spec.ServiceName))
}

func (s *supervisor) imageOptions(streams ui.Streams, service string) image.Options {
	return image.Options{
		Rebuild: s.Build == launch.BuildAlways, NoCache: s.Build == launch.BuildNoCache, Streams: streams, State: s.State,
		Use: image.ProjectUse(s.State.Project(s.Project.ID), service),
	}
}

// BuildImage builds a project's image if its inputs changed, and starts nothing. It returns the image's name.
func BuildImage(ctx context.Context, streams ui.Streams, st state.Dir, p project.Project) (string, error) {
	s := &supervisor{Options: Options{State: st, Project: p}, ctx: ctx}
	if err := s.plan(s.approved(streams)); err != nil {
		return "", err
	}
	defer s.engine.Close()
	return s.image.Tag, s.ensureImage(streams)
}
