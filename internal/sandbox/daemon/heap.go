package daemon

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/heap"
)

// maxHeap is far above what the largest number of connections needs.
const maxHeap = 1 << 30

// Settle turns garbage collection back on, once a short command would be over.
// It calls overflow if a guest finds a way to fill the supervisor's memory.
func Settle(ctx context.Context, overflow func(error)) {
	select {
	case <-ctx.Done():
	case <-time.After(250 * time.Millisecond):
		debug.SetGCPercent(100)
		debug.FreeOSMemory()
		releaseProgram()
		heap.WhenOver(maxHeap, func() {
			overflow(fmt.Errorf("the sandbox was stopped, because it made its supervisor hold more than %d MiB", maxHeap>>20))
		})
	}
}
