package epp

import "github.com/agentbox-cli/agentbox/internal/program/provider"

func (s *sandbox) hybrid() (provider.Sandbox, error) {
	return nil, provider.Unsupported("a sandbox behind envd")
}
