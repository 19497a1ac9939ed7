package spec

import (
	"maps"

	"github.com/goccy/go-yaml"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
)

// Render prints the spec as a Compose file, in YAML or JSON.
func (s *Spec) Render(asJSON bool) ([]byte, error) {
	model := *s.Model()
	model.Extensions = map[string]any{}
	// The decoded settings, unlike the merged text, have their defaults filled in.
	plain, err := plainValues(s.Settings)
	if err != nil {
		return nil, err
	}
	model.Extensions[settings.Key] = plain
	service := s.Service
	service.Ports = append(service.Ports, s.Ports...)
	model.Services = maps.Clone(model.Services)
	model.Services[ServiceName] = service
	for name, ports := range s.Services.Ports {
		other := model.Services[name]
		other.Ports = ports
		model.Services[name] = other
	}
	if !asJSON {
		return model.WithoutUnnecessaryResources().MarshalYAML()
	}
	data, err := model.WithoutUnnecessaryResources().MarshalJSON()
	return append(data, '\n'), err
}

func plainValues(value any) (plain map[string]any, err error) {
	data, err := yaml.Marshal(value)
	if err == nil {
		err = yaml.Unmarshal(data, &plain)
	}
	return plain, err
}
