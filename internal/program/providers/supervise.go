package providers

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/program/provider/docker"
	"github.com/agentbox-cli/agentbox/internal/program/provider/local"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// supervised are the providers whose sandboxes have a supervisor on this machine.
var supervised = map[string]func(state.Dir, ui.Streams) *local.Provider{docker.Name: docker.New}

// Supervise is the work of local.SuperviseCommand.
func Supervise(ctx context.Context, st state.Dir, streams ui.Streams, id, sandboxID string, task local.Task) error {
	open, known := supervised[id]
	if !known {
		return unknown(id)
	}
	return open(st, streams).Supervise(ctx, sandboxID, task)
}
