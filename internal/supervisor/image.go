package supervisor

import (
	"errors"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (s *supervisor) ensureImage(ui.Streams) error {
	if s.spec.Service.Image == "" {
		return errors.New("the agentbox service names no image")
	}
	s.spec.Service.Build = nil
	return nil
}
