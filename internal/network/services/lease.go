// Package services decides when a project's Compose services stop. Each sandbox that
// uses them holds a lock, which the kernel releases even if its supervisor is killed.
package services

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/gofrs/flock"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	lockRetry = 50 * time.Millisecond
	// stopLimit allows for hooks and providers, and for each service's own grace period.
	stopLimit = 5 * time.Minute
)

// Engine is what a lease needs of the engine.
type Engine interface {
	Endpoint() string
	RemoveServices(ctx context.Context, project *types.Project, projectID string) (stopErr, err error)
}

// Lease is one sandbox's share in its project's services.
type Lease struct {
	state     state.Dir
	projectID string
	// turn is held while the services start or stop. users is shared by all who need them.
	turn, users *flock.Flock
}

// NewLease returns a lease that is not held yet.
func NewLease(st state.Dir, projectID string) *Lease {
	dir := st.Project(projectID)
	return &Lease{st, projectID, flock.New(dir.Path("services-turn.lock")), flock.New(dir.Path("services-users.lock"))}
}

// Take calls start while no other sandbox starts or stops the services. shared tells it that
// another one uses them already. Release must follow, whatever the result.
func (l *Lease) Take(ctx context.Context, e Engine, project *types.Project, start func(shared bool) error) error {
	if _, err := l.turn.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer l.turn.Close()
	// What a killed supervisor left has run with nobody to guard its mounts.
	alone, err := l.stopIfUnused(ctx, e)
	if err == nil {
		err = l.users.RLock()
	}
	if err == nil {
		err = l.remember(e, project)
	}
	if err != nil {
		return err
	}
	return start(!alone)
}

// Release stops the services, unless another sandbox uses them.
func (l *Lease) Release(ctx context.Context, e Engine) error {
	if !l.users.RLocked() {
		return nil
	}
	err := l.turn.Lock()
	defer l.turn.Close()
	if err = errors.Join(err, l.users.Close()); err == nil {
		_, err = l.stopIfUnused(ctx, e)
	}
	return err
}

// unused needs the turn, since only its holder can become a user.
func (l *Lease) unused() (bool, error) {
	defer l.users.Close()
	return l.users.TryLock()
}

func (l *Lease) stopIfUnused(ctx context.Context, e Engine) (unused bool, err error) {
	if unused, err = l.unused(); err != nil || !unused {
		return unused, err
	}
	return true, l.stop(ctx, e)
}

// stop leaves alone what runs on another engine.
func (l *Lease) stop(ctx context.Context, e Engine) error {
	saved, err := l.recall()
	if err != nil || saved.Engine != e.Endpoint() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	stopErr, err := e.RemoveServices(ctx, saved.project(), l.projectID)
	if err != nil {
		return fmt.Errorf("cannot remove the services of %s: %w", saved.Root, errors.Join(stopErr, err))
	}
	if stopErr != nil {
		log.Printf("the services of %s are removed, but did not stop cleanly: %v", saved.Root, stopErr)
	}
	return os.Remove(l.recordPath())
}

// Recover stops the services that killed supervisors left, in every project. With none running, it costs one system call.
func Recover(ctx context.Context, st state.Dir) error {
	entries, _ := os.ReadDir(recordDir(st)) // no folder, no services
	var failures []error
	for _, entry := range entries {
		if id, isRecord := strings.CutSuffix(entry.Name(), recordExt); isRecord {
			failures = append(failures, NewLease(st, id).stopAbandoned(ctx))
		}
	}
	return errors.Join(failures...)
}

func (l *Lease) stopAbandoned(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(l.turn.Path()), 0o700); err != nil {
		return err
	}
	if ourTurn, err := l.turn.TryLock(); err != nil || !ourTurn {
		return err
	}
	defer l.turn.Close()
	if unused, err := l.unused(); err != nil || !unused {
		return err
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil //nolint:nilerr // most commands need no engine, and a later one tries again
	}
	defer e.Close()
	return l.stop(ctx, e)
}
