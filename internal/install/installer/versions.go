package installer

import (
	"context"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/store"
)

// Versions lists a program's installed and published versions, newest first.
// With an error, it still lists the installed ones.
func Versions(ctx context.Context, s store.Store, program store.Program) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, release.LookupTimeout)
	defer cancel()
	s.Client.Impatient = true
	versions := s.Versions(program.Name)
	published, err := s.Client.Versions(ctx, program.Source)
	for _, version := range published {
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	release.SortVersions(versions)
	return versions, err
}
