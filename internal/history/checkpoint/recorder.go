package checkpoint

import (
	"context"
	"errors"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// Interval is the time from a change to the checkpoint that holds it.
const Interval = 3 * time.Minute

// Recorder takes the checkpoints of one sandbox.
type Recorder struct {
	Store    *Store
	Scope    Scope
	Interval time.Duration
	// Notify tells the user of skipped files and failures.
	Notify func(format string, args ...any)

	// touched means that a file may have changed since the last survey.
	touched atomic.Bool
	// armed means that the timer for the next checkpoint is set.
	armed atomic.Bool

	mutex   sync.Mutex
	start   Checkpoint
	latest  Survey
	last    Snapshot
	running *flock.Flock
	// unverified is the time of an end that took the watcher's word for it that nothing had changed.
	unverified time.Time
}

// Begin takes the first checkpoint.
func (r *Recorder) Begin(ctx context.Context, progress *Progress) error {
	return r.locked(ctx, func() (err error) {
		scope := r.Scope
		scope.Progress = progress
		if r.latest, err = r.Store.Survey(ctx, scope); err != nil {
			return err
		}
		if r.start, err = r.record(ctx, SandboxStart, ""); err != nil {
			return err
		}
		r.running = flock.New(r.Store.path(runningDir, strconv.Itoa(r.start.ID)))
		return r.running.Lock()
	})
}

// Touch notes a change in the project. It never waits.
func (r *Recorder) Touch() {
	r.touched.Store(true)
	if !r.armed.Swap(true) {
		time.AfterFunc(r.Interval, r.tick)
	}
}

func (r *Recorder) tick() {
	r.armed.Store(false)
	ctx := context.Background()
	err := r.locked(ctx, func() error {
		if r.running == nil {
			return nil
		}
		if err := r.survey(ctx); err != nil {
			return err
		}
		if since, err := r.Store.Compare(r.last, r.latest.Snapshot); err == nil && since.Empty() {
			return nil
		}
		diff, err := r.Store.Compare(r.start.Snapshot, r.latest.Snapshot)
		if err == nil {
			_, err = r.record(ctx, Periodic, diff.Summary())
		}
		return errors.Join(err, r.Store.Expire(ctx, time.Now()))
	})
	if err != nil {
		r.Notify("%v", err)
	}
}

// Changes returns what changed since the sandbox started. It does not wait for a checkpoint that is under way.
func (r *Recorder) Changes(ctx context.Context) (diff Diff, known bool) {
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if !r.mutex.TryLock() {
		return diff, false
	}
	defer r.mutex.Unlock()
	defer r.Store.Close()
	err := r.Store.Locked(patience, func() (err error) {
		if !r.quiet() {
			err = r.survey(patience)
		}
		if err == nil {
			diff, err = r.Store.Compare(r.start.Snapshot, r.latest.Snapshot)
		}
		return err
	})
	return diff, err == nil
}

// End takes the last checkpoint, and returns what the sandbox changed. Further calls only do the latter.
// With watched, every change to a file so far has come to Touch.
func (r *Recorder) End(ctx context.Context, watched bool) (diff Diff, err error) {
	err = r.locked(ctx, func() (err error) {
		ending := r.running != nil
		if ending {
			err = errors.Join(os.Remove(r.running.Path()), r.running.Close())
			r.running = nil
			if watched && r.quiet() && r.latest.Snapshot == r.last {
				r.unverified = time.Now().Add(-20 * time.Millisecond) // the clock of file times lags
			} else {
				err = errors.Join(err, r.survey(ctx))
			}
		}
		if err == nil {
			diff, err = r.Store.Compare(r.start.Snapshot, r.latest.Snapshot)
		}
		if err == nil && ending {
			_, err = r.record(ctx, SandboxEnd, diff.Summary())
		}
		return err
	})
	return diff, err
}

// Finish is for after the sandbox, when nobody waits. It also finds the writes that make no event, such as those to a memory map.
func (r *Recorder) Finish(ctx context.Context) error {
	if _, err := os.Stat(r.Store.path(logFile)); err != nil {
		return nil // the project has been cleaned meanwhile
	}
	if _, err := r.End(ctx, false); err != nil {
		return err
	}
	return r.locked(ctx, func() error {
		log, err := r.Store.Log(ctx)
		// After a later checkpoint or a later change, the project no longer shows what this sandbox left.
		if err == nil && !r.unverified.IsZero() && log.last().Start == r.start.ID {
			if err = r.survey(ctx); err == nil && r.latest.earliest.Before(r.unverified) {
				err = r.correctEnd(ctx)
			}
		}
		return errors.Join(err, r.Store.Expire(ctx, time.Now()))
	})
}

func (r *Recorder) correctEnd(ctx context.Context) error {
	missed, err := r.Store.Compare(r.last, r.latest.Snapshot)
	if err != nil || missed.Empty() {
		return err
	}
	diff, err := r.Store.Compare(r.start.Snapshot, r.latest.Snapshot)
	if err == nil {
		_, err = r.record(ctx, SandboxEnd, diff.Summary())
	}
	return err
}

func (r *Recorder) quiet() bool { return !r.touched.Load() && r.latest.gitUnchanged() }

func (r *Recorder) survey(ctx context.Context) error {
	r.touched.Store(false)
	survey, err := r.Store.Survey(ctx, r.Scope)
	if err != nil {
		r.touched.Store(true)
		return err
	}
	r.latest = survey
	return nil
}

func (r *Recorder) record(ctx context.Context, reason Reason, note string) (Checkpoint, error) {
	c, previous, err := r.Store.record(ctx, r.latest, Checkpoint{Reason: reason, Start: r.start.ID, Note: note})
	if r.last = c.Snapshot; err == nil && c.skipsMoreThan(previous) {
		r.Notify("%s", c.Warning())
	}
	return c, err
}

func (r *Recorder) locked(ctx context.Context, work func() error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	defer r.Store.Close()
	return r.Store.Locked(ctx, work)
}
