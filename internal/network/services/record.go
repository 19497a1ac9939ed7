package services

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const recordExt = ".json"

// record exists while services may be running. It holds what stopping them needs, as it was
// approved, so that it does not matter what has become of the project's files.
type record struct {
	Engine, Name, Root string
	Services           map[string]stopping
}

// stopping is the part of a service's config that says how it stops.
type stopping struct {
	DependsOn types.DependsOnConfig
	PreStop   []types.ServiceHook
	Provider  *types.ServiceProviderConfig
}

func recordDir(st state.Dir) string { return st.Path("services") }

func (l *Lease) recordPath() string { return filepath.Join(recordDir(l.state), l.projectID+recordExt) }

// recall returns an empty record if there is none.
func (l *Lease) recall() (record, error) {
	saved := record{Services: map[string]stopping{}}
	if err := statefile.ReadJSON(l.recordPath(), &saved); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return saved, fmt.Errorf("cannot read %s: %w; delete it", l.recordPath(), err)
	}
	return saved, nil
}

// remember keeps the services that an earlier sandbox's config had, as they still run.
func (l *Lease) remember(e Engine, project *types.Project) error {
	saved, err := l.recall()
	if err != nil {
		return err
	}
	saved.Engine, saved.Name, saved.Root = e.Endpoint(), project.Name, project.WorkingDir
	for name, service := range project.Services {
		saved.Services[name] = stopping{service.DependsOn, service.PreStop, service.Provider}
	}
	return statefile.WriteJSON(l.recordPath(), saved)
}

func (r record) project() *types.Project {
	project := &types.Project{Name: r.Name, WorkingDir: r.Root, Services: types.Services{}, Environment: types.NewMapping(os.Environ())}
	for name, service := range r.Services {
		project.Services[name] = types.ServiceConfig{
			Name: name, DependsOn: service.DependsOn, PreStop: service.PreStop, Provider: service.Provider, Environment: types.MappingWithEquals{},
		}
	}
	return project
}
