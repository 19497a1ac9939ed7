package supervisor

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

// maxHeap is far above what the largest number of connections needs.
const maxHeap = 1 << 30

// settle does the work that no session should wait for.
func (s *supervisor) settle() {
	s.removeAbandoned()
	select {
	case <-s.ctx.Done():
	case <-time.After(250 * time.Millisecond): // a short command is over by then
		debug.SetGCPercent(100)
		debug.FreeOSMemory()
		s.watchHeap()
	}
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

// watchHeap ends a sandbox whose guest finds a way to fill the supervisor's
// memory. It looks after each garbage collection, so it costs nothing when idle.
func (s *supervisor) watchHeap() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(sample); sample[0].Value.Uint64() > maxHeap {
		s.end(fmt.Errorf("the sandbox was stopped, because it made its supervisor hold more than %d MiB", maxHeap>>20))
		_ = s.guest.Close()
		return
	}
	runtime.AddCleanup(new([32]byte), (*supervisor).watchHeap, s)
}
