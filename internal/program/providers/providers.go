// Package providers knows every back end by its id.
package providers

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/docker"
	"github.com/agentbox-cli/agentbox/internal/program/provider/local"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Default is the provider that an empty id means.
const Default = docker.Name

// supervised are the providers whose sandboxes have a supervisor on this machine.
var supervised = map[string]func(state.Dir, ui.Streams) *local.Provider{docker.Name: docker.New}

// Open returns a provider, which connects on first need. streams get its progress and notices.
func Open(_ context.Context, st state.Dir, streams ui.Streams, id string) (provider.Provider, error) {
	open, known := supervised[cmp.Or(id, Default)]
	if !known {
		return nil, unknown(id)
	}
	return open(st, streams), nil
}

// Check refuses an id that Open would.
func Check(id string) error {
	if supervised[cmp.Or(id, Default)] == nil {
		return unknown(id)
	}
	return nil
}

// Supervise is the work of local.SuperviseCommand.
func Supervise(ctx context.Context, st state.Dir, streams ui.Streams, id, sandboxID string, task local.Task) error {
	open, known := supervised[id]
	if !known {
		return unknown(id)
	}
	return open(st, streams).Supervise(ctx, sandboxID, task)
}

func unknown(id string) error {
	return &provider.Error{Code: provider.CodeNoProvider, Message: fmt.Sprintf("there is no provider %q", id), Suggestion: "use " + Default}
}
