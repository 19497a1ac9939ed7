package installer

import (
	"context"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/store"
)

// Status is one program's installed and latest version. An empty version is absent or unknown.
type Status struct {
	Name      string `json:"name"`
	Installed string `json:"installed"`
	Latest    string `json:"latest"`
	Outdated  bool   `json:"outdated"`
	// Versions are all that the store has, newest first.
	Versions []string `json:"versions"`
	Channel  string   `json:"channel,omitempty"`
	Arch     string   `json:"arch,omitempty"`
	Verified bool     `json:"verified"`
	// Error says why Latest is unknown.
	Error string `json:"error,omitempty"`
}

// Statuses reads the store and, unless offline, asks all makers at once.
func (k Known) Statuses(ctx context.Context, s store.Store, offline bool) []Status {
	ctx, cancel := context.WithTimeout(ctx, release.LookupTimeout)
	defer cancel()
	s.Client.Impatient = true
	statuses := make([]Status, len(k))
	var lookups sync.WaitGroup
	for i, program := range k {
		current, _ := s.Current(program.Name) // empty if not installed
		status := &statuses[i]
		*status = Status{
			Name: program.Name, Installed: current.Version, Versions: s.Versions(program.Name),
			Channel: current.Channel, Arch: current.Arch, Verified: current.Verified,
		}
		if offline {
			continue
		}
		lookups.Go(func() {
			latest, err := s.Client.Latest(ctx, program.Source)
			if err != nil {
				status.Error = err.Error()
				return
			}
			status.Latest = latest
			status.Outdated = status.Installed != "" && status.Installed != latest && release.Compare(status.Installed, latest) <= 0
		})
	}
	lookups.Wait()
	return statuses
}
