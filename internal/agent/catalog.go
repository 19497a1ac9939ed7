package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/agents"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Catalog holds the known agents, sorted by name.
type Catalog []Definition

// Load returns the built-in agents and the user's own. In a user's file that has
// a built-in agent's name, each top-level key replaces the built-in one.
func Load(st state.Dir) (Catalog, error) {
	known := map[string]Definition{}
	builtIn, err := agents.FS.ReadDir(".")
	if err != nil {
		return nil, err
	}
	own, err := os.ReadDir(st.Agents())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list your agent definitions: %w", err)
	}
	add := func(path string, read func(string) ([]byte, error)) error {
		extension := filepath.Ext(path)
		name := strings.TrimSuffix(filepath.Base(path), extension)
		if (extension != ".yml" && extension != ".yaml") || strings.HasPrefix(name, ".") {
			return nil
		}
		text, err := read(path)
		if err != nil {
			return err
		}
		if known[name], err = decode(name, text, known[name]); err != nil {
			return fmt.Errorf("%s: %w\nCorrect or remove that file; docs/agent-definitions.md describes its keys", path, err)
		}
		return nil
	}
	var faults []error
	for _, file := range builtIn {
		faults = append(faults, add(file.Name(), agents.FS.ReadFile))
	}
	for _, file := range own {
		faults = append(faults, add(filepath.Join(st.Agents(), file.Name()), textfile.ReadFile))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(known), func(a, b Definition) int { return strings.Compare(a.Name, b.Name) }), nil
}

func decode(name string, text []byte, base Definition) (Definition, error) {
	definition := Definition{Name: name}
	if err := yamlfile.Decode(text, &definition); err != nil {
		return base, err
	}
	// An empty list in the file is not the zero value, so it does replace the base's.
	fields, inherited := reflect.ValueOf(&definition).Elem(), reflect.ValueOf(base)
	for i := range fields.NumField() {
		if fields.Field(i).IsZero() {
			fields.Field(i).Set(inherited.Field(i))
		}
	}
	return definition, definition.validate(name)
}

// Names lists the agents' names.
func (c Catalog) Names() []string {
	names := make([]string, len(c))
	for i, definition := range c {
		names[i] = definition.Name
	}
	return names
}

// Get returns the agent of that name.
func (c Catalog) Get(name string) (Definition, error) {
	if i := slices.Index(c.Names(), name); i >= 0 {
		return c[i], nil
	}
	return Definition{}, fmt.Errorf("there is no agent named %.64q; choose from %s", name, strings.Join(c.Names(), ", "))
}

// Only keeps the named agents. It ignores other names.
func (c Catalog) Only(names []string) Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(d Definition) bool { return !slices.Contains(names, d.Name) })
}

// Installed keeps the agents that the user has downloaded.
func (c Catalog) Installed(st state.Dir) Catalog { return c.Only(store.New(st).Names()) }
