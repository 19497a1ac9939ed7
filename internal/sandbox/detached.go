package sandbox

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Keep starts a process, and hands the session that Attach opened over to the supervisor.
func (s *Sandbox) Keep(ctx context.Context, request wire.Exec) (session wire.Detached, err error) {
	err = s.link.Call(ctx, wire.OpKeep, request, &session)
	return session, err
}

// Return follows a detached session from its recent output on, in place of whoever did. HangUp leaves it running.
func (s *Sandbox) Return(ctx context.Context, id string) (Process, error) {
	return s.process(ctx, wire.OpReturn, id)
}

// Collect is Detach for a detached session. It returns nil while that runs.
func (s *Sandbox) Collect(ctx context.Context, id string) (farewell *wire.Farewell, err error) {
	err = s.link.Call(ctx, wire.OpCollect, id, &farewell)
	return farewell, err
}

// Usage measures the sandbox, which takes about 100 ms.
func (g Guest) Usage(ctx context.Context) (usage wire.Usage, err error) {
	err = g.link.Call(ctx, wire.OpUsage, nil, &usage)
	return usage, err
}
