// Package spec turns a project's files into the description of a sandbox:
// Compose merges them, and pure steps then add what every sandbox needs.
package spec

import (
	"context"
	"errors"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/settings"
	"github.com/agentbox-cli/agentbox/internal/trust"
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

	model *types.Project
}

// Load merges the Compose files of a definition.
func Load(ctx context.Context, p project.Project, definition *trust.Definition) (*Spec, error) {
	config := definition.Config
	model, err := definition.Load(ctx)
	if err != nil {
		return nil, locate(config, checkSyntax, fmt.Errorf("the Compose files in %s are not valid: %w", project.ConfigDirName, err))
	}
	s := &Spec{Project: p, Config: config, model: model}
	if s.Settings, err = settings.Decode(model.Extensions[settings.Key]); err != nil {
		return nil, locate(config, settings.CheckFile, err)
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

// locate trades an error about the merged files for one that names a file and line, if check finds one.
func locate(config project.Config, check func(name string, text []byte) error, merged error) error {
	for _, name := range config.ComposeFiles() {
		if err := check(project.ConfigDirName+"/"+name, config.Text(name)); err != nil {
			return err
		}
	}
	return merged
}

func checkSyntax(name string, text []byte) error {
	_, err := parser.ParseBytes(text, 0)
	if syntax := yaml.Error(nil); errors.As(err, &syntax) {
		return fmt.Errorf("%s:%d: %s; correct the YAML there", name, syntax.GetToken().Position.Line, syntax.GetMessage())
	}
	return nil
}
