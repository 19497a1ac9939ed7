package local

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
)

// Ping shows that the back end answers, which List does not: that asks only supervisors.
func (p *Provider) Ping(ctx context.Context) error {
	backend, err := p.reach(ctx)
	if err == nil {
		_, err = backend.Status(ctx, supervised.NewID())
	}
	return provider.WithCode(provider.CodeConnection, err)
}
