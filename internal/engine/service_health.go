package engine

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
)

const defaultHealthInterval = 30 * time.Second

// healthTimers runs the health checks that are overdue. Podman leaves them to systemd, and with none it never runs them.
type healthTimers struct {
	last sync.Map // container id → lastCheck
}

// lastCheck has the engine's time of a check, which only identifies it, and this machine's time of first seeing it.
type lastCheck struct{ started, seen time.Time }

func (t *healthTimers) runIfDue(ctx context.Context, e *Engine, inspected container.InspectResponse) {
	check, health := inspected.Config.Healthcheck, inspected.State.Health
	if !inspected.State.Running || check == nil || health == nil || health.Status != container.Starting {
		return
	}
	if len(health.Log) > 0 {
		latest := lastCheck{health.Log[len(health.Log)-1].Start, time.Now()}
		if known, found := t.last.Load(inspected.ID); found && known.(lastCheck).started.Equal(latest.started) {
			latest = known.(lastCheck)
		}
		t.last.Store(inspected.ID, latest)
		if time.Since(latest.seen) < cmp.Or(check.Interval, defaultHealthInterval) {
			return
		}
	}
	// The result shows in the next inspection.
	_ = e.callLibpod(ctx, http.MethodGet, "/containers/"+inspected.ID+"/healthcheck")
}
