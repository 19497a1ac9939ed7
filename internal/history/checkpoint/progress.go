package checkpoint

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/ui/progress"
)

// Progress counts the bytes that have to be stored.
type Progress struct{ done, total atomic.Int64 }

// ShowProgress draws a bar once a checkpoint has been storing files for half a second.
// Without a terminal it prints a line, and much later, so that a busy machine adds nothing to a script's log.
func ShowProgress(streams ui.Streams) (p *Progress, stop func()) {
	p = &Progress{}
	stopped := make(chan struct{})
	wait := func(duration time.Duration) bool {
		select {
		case <-stopped:
			return false
		case <-time.After(duration):
			return true
		}
	}
	patience := 500 * time.Millisecond
	if !ui.IsTerminal(streams.Err) {
		patience = 15 * time.Second
	}
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for waited := false; !waited || p.total.Load() == 0; waited = true {
			if !wait(patience) {
				return
			}
		}
		display := progress.New(streams)
		defer display.Wait()
		task := display.Add("checkpoint")
		defer task.Done()
		task.Step("saving the project's files", p.total.Load())
		for more := true; more; more = wait(100 * time.Millisecond) {
			task.Reach(p.done.Load())
		}
	})
	return p, func() { close(stopped); drawing.Wait() }
}
