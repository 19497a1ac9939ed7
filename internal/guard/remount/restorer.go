// Package remount keeps mounts in place in a running sandbox. The kernel drops
// a mount when the host replaces or removes the file under it, as git and most
// editors do when they save.
package remount

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/engine"
)

const timeLimit = time.Minute

// Mount is a bind mount. Its target has the same path on the host and in the sandbox.
type Mount = engine.Bind

type containers interface {
	Pause(ctx context.Context, id string) error
	Resume(ctx context.Context, id string) error
	Remount(ctx context.Context, id, guest string, mounts []Mount) error
	Remove(ctx context.Context, id string) error
}

// Restorer changes the mounts of one running sandbox.
type Restorer struct {
	Engine containers
	// Container is the sandbox's name or id, and Guest the host's path of the guest binary.
	Container, Guest string
	// Stop ends the sandbox, and tells its sessions why.
	Stop func(error)
	// Freeze has the guest stop its processes, or let them go on, where the engine cannot pause.
	Freeze func(ctx context.Context, frozen bool) error

	mutex sync.Mutex
	// holders share one pause, so that the sandbox does not run between two repairs.
	holders int
	// resume is nil while the sandbox runs.
	resume func(context.Context) error
}

// Restore pauses the sandbox and adds, in order, those of the mounts that it
// lacks. If that fails, the sandbox is removed without running again.
func (r *Restorer) Restore(ctx context.Context, mounts []Mount) error {
	if len(mounts) == 0 {
		return nil
	}
	// A paused sandbox must be resumed or removed, whatever happens to the caller.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeLimit)
	defer cancel()
	r.hold(ctx)
	err := r.Engine.Remount(ctx, r.Container, r.Guest, mounts)
	if err == nil {
		err = r.release(ctx)
	}
	if err != nil {
		return r.Abort(fmt.Errorf("%s changed on the host and could not be guarded again (%w); start the sandbox again", mounts[0].Target, err))
	}
	return nil
}

// Abort removes the sandbox at once, because a guard is missing, and returns what its sessions are told.
func (r *Restorer) Abort(why error) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	err := fmt.Errorf("the sandbox was stopped: %w", why)
	r.Stop(err)
	return errors.Join(err, r.Engine.Remove(ctx, r.Container))
}

func (r *Restorer) hold(ctx context.Context) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.holders++; r.resume != nil {
		return
	}
	err := r.Engine.Pause(ctx, r.Container)
	if err == nil {
		r.resume = func(ctx context.Context) error { return r.Engine.Resume(ctx, r.Container) }
	} else if r.Freeze != nil && r.Freeze(ctx, true) == nil {
		r.resume = func(ctx context.Context) error { return r.Freeze(ctx, false) }
	} else { // the repair closes the gap about as soon as stopping would
		log.Printf("restoring mounts without a pause: %v", err)
	}
}

func (r *Restorer) release(ctx context.Context) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.holders--; r.holders > 0 || r.resume == nil {
		return nil
	}
	resume := r.resume
	r.resume = nil
	return resume(ctx)
}
