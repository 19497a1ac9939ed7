package supervisor

import (
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// unlistedMasks points out a new .venv or node_modules that is shared with the sandbox.
func unlistedMasks(s *supervisor) (concern, error) {
	notice, err := mask.Unlisted(s.ctx, s.Project.Root, s.masked, s.State.Project(s.Project.ID), s.tree.Named)
	if notice != "" {
		s.notify("%s", ui.OneLine(notice))
	}
	return concern{}, err
}
