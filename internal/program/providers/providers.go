// Package providers finds a back end by its id, gives it its options, and holds it to the features that it declares.
package providers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/backend/docker"
	"github.com/agentbox-cli/agentbox/internal/program/backend/e2b"
	"github.com/agentbox-cli/agentbox/internal/program/backend/kubernetes"
	"github.com/agentbox-cli/agentbox/internal/program/backend/opensandbox"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/version"
)

// Docker is the provider of a user who has chosen none, and of projects' sandboxes.
const Docker = provider.Default

// BuiltIn lists the providers that come with agentbox.
func BuiltIn() []provider.Definition {
	all := []provider.Definition{
		docker.Definition(),
		kubernetes.Definition(),
		opensandbox.Definition(),
		e2b.Definition(), e2b.CubeSandbox(), e2b.AlicloudContainer(),
	}
	for i := range all {
		all[i].Kind, all[i].Trust, all[i].Version = provider.BuiltIn, string(provider.BuiltIn), version.Release()
		all[i].Name = cmp.Or(all[i].Name, all[i].ID)
	}
	return all
}

// Entry is a provider in a list.
type Entry struct {
	provider.Definition
	// Error is why a plugin cannot be loaded.
	Error *string `json:"error"`
}

// All lists the built-in providers, and then the plugins.
func All(ctx context.Context, st state.Dir) (entries []Entry, err error) {
	for _, definition := range BuiltIn() {
		entries = append(entries, Entry{Definition: definition})
	}
	plugins, err := listPlugins(ctx, st)
	return append(entries, plugins...), err
}

// Find fails with provider.CodeNoProvider for an id that is neither built in nor installed.
func Find(ctx context.Context, st state.Dir, id string) (provider.Definition, error) {
	builtIn := BuiltIn()
	if i := slices.IndexFunc(builtIn, func(definition provider.Definition) bool { return definition.ID == id }); i >= 0 {
		return builtIn[i], nil
	}
	return findPlugin(ctx, st, id)
}

// Default is the id of the provider that the user has chosen.
func Default(st state.Dir) (string, error) {
	config, err := userconfig.Load(st)
	if err != nil {
		return "", provider.WithCode(provider.CodeConfig, err)
	}
	chosen, err := config.Get(userconfig.Provider)
	return chosen.Text, err
}

func unknown(id string) error {
	return &provider.Error{Code: provider.CodeNoProvider, Message: fmt.Sprintf("there is no provider %q", id), Suggestion: "`agentbox provider list` shows them"}
}
