package supervisor

import (
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/spec"
)

// missingLimits tells a user who set a memory limit that the engine ignores it.
func missingLimits(s *supervisor) (concern, error) {
	if spec.HasMemoryLimit(s.spec.Service) && !s.host.Engine.LimitsMemory {
		s.notify("this engine cannot limit the sandbox's %s; %s", s.host.Engine.MissingLimits(), engine.LimitsAdvice)
	}
	return concern{}, nil
}
