// Package installer says what can be installed, and how each stands against its latest version.
package installer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/install/toolchain"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Known is a list of programs that the store can hold.
type Known []store.Program

// Programs returns what the store needs to know of some agents.
func Programs(agents agent.Catalog) Known {
	programs := make(Known, len(agents))
	for i, definition := range agents {
		programs[i] = store.Program{Name: definition.Name, Source: definition.Source}
	}
	return programs
}

// Load returns every agent, then mise.
func Load(st state.Dir) (Known, error) {
	agents, err := agent.Load(st)
	if mise := toolchain.Mise(); !slices.Contains(agents.Names(), mise.Name) {
		return append(Programs(agents), mise), err
	}
	return Programs(agents), err
}

// Names lists the programs' names.
func (k Known) Names() []string {
	names := make([]string, len(k))
	for i, program := range k {
		names[i] = program.Name
	}
	return names
}

// Pick returns the named programs, each once.
func (k Known) Pick(names ...string) (Known, error) {
	for _, name := range names {
		if !slices.Contains(k.Names(), name) {
			return nil, fmt.Errorf("there is no agent named %.64q; choose from %s", name, strings.Join(k.Names(), ", "))
		}
	}
	return k.only(names), nil
}

// Installed returns the programs that are in a store.
func (k Known) Installed(s store.Store) Known { return k.only(s.Names()) }

func (k Known) only(names []string) Known {
	return slices.DeleteFunc(slices.Clone(k), func(p store.Program) bool { return !slices.Contains(names, p.Name) })
}
