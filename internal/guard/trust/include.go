package trust

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

const maxIncludeDepth = 8

// includes loads each `include` entry as a project of its own. Compose would
// do so from disk, and would also read the .env beside the included file.
func (m merger) includes(ctx context.Context, entries any, parent types.ConfigDetails, parents []string) ([]types.ConfigFile, error) {
	var files []types.ConfigFile
	for _, entry := range list(entries) {
		if path, short := entry.(string); short {
			entry = model{"path": path}
		}
		var include types.IncludeConfig
		if err := loader.Transform(entry, &include); err != nil || len(include.Path) == 0 {
			return nil, errors.Join(errors.New("include: each entry needs a path"), err)
		}
		file, err := m.include(ctx, include, parent, parents)
		if err != nil {
			return nil, fmt.Errorf("include %s: %w", include.Path[0], err)
		}
		files = append(files, file)
	}
	return files, nil
}

func (m merger) include(ctx context.Context, include types.IncludeConfig, parent types.ConfigDetails, parents []string) (types.ConfigFile, error) {
	main := hostpath.Resolve(parent.WorkingDir, include.Path[0])
	if slices.Contains(parents, main) || len(parents) == maxIncludeDepth {
		return types.ConfigFile{}, fmt.Errorf("it includes itself, or lies more than %d includes deep", maxIncludeDepth)
	}
	details := types.ConfigDetails{WorkingDir: filepath.Dir(main), Environment: parent.Environment}
	if include.ProjectDirectory != "" {
		details.WorkingDir = hostpath.Resolve(parent.WorkingDir, include.ProjectDirectory)
	}
	for _, path := range include.Path {
		if strings.Contains(path, "://") || strings.HasPrefix(path, "git@") {
			return types.ConfigFile{}, errors.New("a remote file cannot be approved; copy it into the project")
		}
		path = hostpath.Resolve(parent.WorkingDir, path)
		data, err := m.refer(path)
		if err != nil {
			return types.ConfigFile{}, err
		}
		details.ConfigFiles = append(details.ConfigFiles, composeFile(path, data))
	}
	for _, path := range slices.Backward(include.EnvFile) {
		data, err := m.refer(hostpath.Resolve(parent.WorkingDir, path))
		if err != nil {
			return types.ConfigFile{}, err
		}
		outer := m.lookup
		values, err := dotenv.ParseWithLookup(bytes.NewReader(textfile.Decode(data)), outer)
		if err != nil {
			return types.ConfigFile{}, fmt.Errorf("%s: %w", path, err)
		}
		m.lookup = func(name string) (string, bool) {
			if value, found := outer(name); found {
				return value, true
			}
			value, found := values[name]
			return value, found
		}
	}
	m.options = append(slices.Clip(m.options), func(options *loader.Options) { options.SkipNormalization = true })
	merged, err := m.files(ctx, details, append(parents, main))
	imported := model{}
	for _, key := range []string{"services", "volumes", "networks", "secrets", "configs", "models"} {
		if merged[key] != nil {
			imported[key] = literal(merged[key])
		}
	}
	return types.ConfigFile{Filename: main, Config: imported}, err
}

// literal escapes values that are interpolated already, and will be merged again.
func literal(value any) any {
	switch value := value.(type) {
	case string:
		return strings.ReplaceAll(value, "$", "$$")
	case []any:
		for i := range value {
			value[i] = literal(value[i])
		}
	case model:
		for key := range value {
			value[key] = literal(value[key])
		}
	}
	return value
}
