// Package spec turns a project's files into the description of a sandbox:
// Compose merges them, and pure steps then add what every sandbox needs.
package spec

import (
	"context"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// ServiceName is the Compose service that becomes the sandbox.
const ServiceName = "agentbox"

// Spec describes a sandbox.
type Spec struct {
	Project  project.Project
	Config   project.Config
	Settings settings.Settings
	// Service is the sandbox's own service. Model has it beside the rest.
	Service types.ServiceConfig
	// Boot and Ports are what the guest and the supervisor do in the engine's place. Confine fills them.
	Boot  wire.Boot
	Ports []types.ServicePortConfig
	// Services describes the other services. Confine fills it too.
	Services Services

	model *types.Project
}

// Load merges the Compose files of a definition.
func Load(ctx context.Context, p project.Project, definition *trust.Definition) (*Spec, error) {
	config := definition.Config
	model, err := definition.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", project.ConfigDirName, err)
	}
	s := &Spec{Project: p, Config: config, model: model}
	if s.Settings, err = settings.Decode(model.Extensions[settings.Key]); err != nil {
		return nil, locate(config, err)
	}
	var found bool
	if s.Service, found = model.Services[ServiceName]; !found {
		return nil, fmt.Errorf("the Compose files in %s have no active service %q; run `agentbox init` to restore it", project.ConfigDirName, ServiceName)
	}
	if _, misplaced := s.Service.Extensions[settings.Key]; misplaced {
		return nil, fmt.Errorf("%s is inside the %s service, where it has no effect; move it to the top level of its file", settings.Key, ServiceName)
	}
	return s, nil
}

// Model is the whole Compose project, as it stands after the steps so far.
func (s *Spec) Model() *types.Project {
	s.model.Services[ServiceName] = s.Service
	return s.model
}

// locate trades an error about the merged files for one that names a file and line, if there is one.
func locate(config project.Config, merged error) error {
	for _, name := range config.ComposeFiles() {
		if err := settings.CheckFile(project.ConfigDirName+"/"+name, config.Text(name)); err != nil {
			return err
		}
	}
	return merged
}
