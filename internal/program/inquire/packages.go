package inquire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Package is an installed package.
type Package struct {
	Manager string `json:"manager"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

type manager struct {
	name  string
	argv  []string
	parse func([]byte) ([]Package, error)
}

var managers = []manager{
	{"pip", []string{"python3", "-m", "pip", "list", "--format=json", "--disable-pip-version-check"}, func(output []byte) (packages []Package, err error) {
		err = json.Unmarshal(output, &packages)
		return packages, err
	}},
	{"npm", []string{"npm", "ls", "--global", "--json", "--depth=0"}, parseNpm},
}

func parseNpm(output []byte) (packages []Package, err error) {
	var tree struct{ Dependencies map[string]Package }
	err = json.Unmarshal(output, &tree)
	for _, name := range slices.Sorted(maps.Keys(tree.Dependencies)) {
		packages = append(packages, Package{Name: name, Version: tree.Dependencies[name].Version})
	}
	return packages, err
}

// Packages asks one package manager, or with no name each one that the sandbox has.
func Packages(ctx context.Context, box provider.Processes, name string) ([]Package, error) {
	if name != "" && !slices.ContainsFunc(managers, func(m manager) bool { return m.name == name }) {
		return nil, provider.Invalid(fmt.Sprintf("%q is no known package manager", name), "use pip or npm")
	}
	all := []Package{}
	for _, m := range managers {
		if name != "" && name != m.name {
			continue
		}
		packages, err := m.list(ctx, box)
		if err != nil && (name != "" || !provider.Is(err, provider.CodeMissing)) {
			return nil, err
		}
		all = append(all, packages...)
	}
	return all, nil
}

func (m manager) list(ctx context.Context, box provider.Processes) ([]Package, error) {
	result, err := operate.Run(ctx, box, wire.Exec{Argv: m.argv, Timeout: operate.DefaultExecTimeout}, nil)
	if remote := new(*wire.RemoteError); errors.As(err, remote) && (*remote).Status != 0 || bytes.Contains(result.Stderr, []byte("No module named pip")) {
		return nil, &provider.Error{Code: provider.CodeMissing, Message: "the sandbox has no " + m.name, Suggestion: "use an image that has it"}
	} else if err != nil {
		return nil, err
	}
	packages, err := m.parse(result.Stdout)
	if err != nil {
		return nil, fmt.Errorf("%s did not list its packages (status %d, %.300q); run it with `agentbox sandbox exec`", m.name, result.Exit.Status, result.Stderr)
	}
	for i := range packages {
		packages[i].Manager = m.name
	}
	return packages, nil
}
