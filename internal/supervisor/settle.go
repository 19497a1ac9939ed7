package supervisor

import (
	"log"
	"os"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
)

// settle does the work that no session should wait for.
func (s *supervisor) settle() {
	s.removeAbandoned()
	daemon.Settle(s.ctx, func(err error) {
		s.end(err)
		_ = s.guest.Close()
	})
}

// removeAbandoned removes what killed supervisors left. A container that they had not yet started never ends by itself.
func (s *supervisor) removeAbandoned() {
	for _, socket := range sandbox.Sockets(s.State, s.Project.ID) {
		if socket == s.Socket || !socket.Abandoned() {
			continue
		}
		if err := s.engine.Remove(s.ctx, socket.ContainerName(s.Project)); err != nil {
			log.Print(err)
			continue
		}
		_ = os.Remove(string(socket))
	}
}
