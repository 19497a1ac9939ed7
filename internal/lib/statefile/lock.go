package statefile

import (
	"context"
	"io"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until no other process holds the lock file at path. Close releases it, and so does the end of the process.
func Lock(path string) (io.Closer, error) {
	return take(path, (*flock.Flock).Lock)
}

// LockContext is Lock for a wait that may be long. It tries again at an interval, until ctx ends.
func LockContext(ctx context.Context, path string, interval time.Duration) (io.Closer, error) {
	return take(path, func(lock *flock.Flock) error {
		_, err := lock.TryLockContext(ctx, interval)
		return err
	})
}

// Locked runs work under Lock.
func Locked(path string, work func() error) error {
	lock, err := Lock(path)
	if err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

func take(path string, wait func(*flock.Flock) error) (io.Closer, error) {
	if err := makeFolder(path); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if err := wait(lock); err != nil {
		return nil, err
	}
	return lock, nil
}
