package sandbox

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// AddPorts forwards ports, written as under `ports` in a Compose file, until the sandbox ends.
func (s *Sandbox) AddPorts(ctx context.Context, entries []string) (added []wire.Port, err error) {
	err = s.link.Call(ctx, wire.OpAddPorts, entries, &added)
	return added, err
}

// RemovePorts stops forwarding the host's ports, given as numbers or ranges.
func (s *Sandbox) RemovePorts(ctx context.Context, entries []string) (removed []wire.Port, err error) {
	err = s.link.Call(ctx, wire.OpRemovePorts, entries, &removed)
	return removed, err
}
