package epp

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/backend/envd"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// hybrid is a sandbox whose record names an envd. That runs its processes and serves its files, and the plugin does the rest.
type hybrid struct {
	provider.Lifecycle
	direct
	plugin *sandbox
}

type direct interface {
	provider.Processes
	provider.Files
}

func (s *sandbox) hybrid() (provider.Sandbox, error) {
	if !basic.IsWebAddress(s.attached.envd()) {
		s.end()
		return nil, s.client.violation("described a sandbox whose envd_url is no http or https address")
	}
	// It gets the sandbox's own token, and none of the plugin's options.
	daemon := envd.New(envd.Options{URL: s.attached.envd(), Token: string(s.attached.Token), SandboxID: s.ID(), Diagnose: func(ctx context.Context) error {
		_, err := s.Record(ctx)
		return err
	}})
	context.AfterFunc(s.life, func() { _ = daemon.Close() })
	return hybrid{Lifecycle: s, direct: daemon, plugin: s}, nil
}

func (h hybrid) PortURL(ctx context.Context, port uint16) (string, error) {
	return h.plugin.PortURL(ctx, port)
}
