package supervisor

import (
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
)

// settle does the work that no session should wait for.
func (s *supervisor) settle() {
	daemon.Settle(s.ctx, func(err error) {
		s.end(err)
		_ = s.guest.Close()
	})
}
