package providers

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Supervise is the work of local.SuperviseCommand. It uses the options that the sandbox was made with, and none of the user's.
func Supervise(ctx context.Context, st state.Dir, streams ui.Streams, id, sandboxID string, task local.Task) error {
	definition, err := Find(ctx, st, id)
	if err != nil || definition.Kind != provider.BuiltIn {
		return unknown(id)
	}
	maker, _ := supervised.MakerOf(st, sandboxID) // without one, the supervisor finds that the sandbox has ended
	opened, err := definition.Open(ctx, provider.Host{State: st, Streams: streams, Options: maker.Options})
	if err != nil {
		return err
	}
	supervisor, supervises := opened.(interface {
		Supervise(context.Context, string, local.Task) error
	})
	if !supervises {
		return unknown(id)
	}
	return supervisor.Supervise(ctx, sandboxID, task)
}
