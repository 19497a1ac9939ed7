package ports

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
)

// maxPublished is as many as a person will look through.
const maxPublished = 30

// Published is a port of the host that a service of the project's own Compose file listens on.
type Published struct {
	Port    uint16
	Service string
}

// PublishedIn reads the Compose file at a project's root, and its override. It leaves
// out what it cannot read, since the result is only a suggestion. Variables have their default values.
func PublishedIn(root string) (found []Published) {
	for _, names := range [][]string{
		{"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"},
		{"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"},
	} {
		for _, name := range names {
			if file, err := nofollow.Folder(root).Read(filepath.Join(root, name), textfile.MaxSize); err == nil && !file.IsLink() {
				found = append(found, published(textfile.Decode(file.Data))...)
				break
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Published) int { return cmp.Compare(a.Port, b.Port) })
	found = slices.CompactFunc(found, func(a, b Published) bool { return a.Port == b.Port })
	return found[:min(len(found), maxPublished)]
}

// published does without Compose's loader, which needs the project's variables and every file that this one names.
func published(text []byte) (found []Published) {
	var file struct {
		Services map[string]struct{ Ports []yamlfile.Text }
	}
	if _, err := yamlfile.DecodeKnown(text, &file); err != nil {
		return nil
	}
	for _, service := range slices.Sorted(maps.Keys(file.Services)) {
		for _, entry := range file.Services[service].Ports {
			for _, config := range portConfigs(entry) {
				request, err := FromCompose(service, config)
				// With no fixed number, the engine picks another at each start.
				if err == nil && config.Published != "" && request.Choices.First != 0 && request.Choices.First == request.Choices.Last {
					found = append(found, Published{request.Choices.First, service})
				}
			}
			if len(found) >= maxPublished {
				return found
			}
		}
	}
	return found
}

func portConfigs(entry any) []types.ServicePortConfig {
	if long, isLong := entry.(map[string]any); isLong {
		return []types.ServicePortConfig{{Target: 1, Published: scalar(long["published"]), Protocol: scalar(long["protocol"])}}
	}
	configs, _ := types.ParsePortConfig(scalar(entry))
	return configs
}

func scalar(value any) string {
	text, _ := value.(string)
	text, _ = template.SubstituteWithOptions(text, func(string) (string, bool) { return "", false }, template.WithoutLogging)
	return text
}
