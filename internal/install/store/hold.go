package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

var errInUse = errors.New("a running sandbox uses it")

// lock names a lock file. Locks live outside the store, where no sandbox can take one.
func (s Store) lock(name string) (*flock.Flock, error) {
	file := s.state.Cache("locks", name)
	return flock.New(file), os.MkdirAll(filepath.Dir(file), 0o700)
}

// Hold keeps a version from being removed until the result is closed or this process ends.
func (s Store) Hold(name, version string) (io.Closer, error) {
	lock, err := s.lock(name + "@" + version)
	if err == nil {
		err = lock.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot mark %s %s as in use: %w", name, version, err)
	}
	if _, err := s.Get(name, version); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// HoldCurrent is Current and Hold in one step, safe against an update between the two.
func (s Store) HoldCurrent(name string) (Version, io.Closer, error) {
	for {
		current, err := s.Current(name)
		if err != nil {
			return Version{}, nil, err
		}
		if hold, err := s.Hold(name, current.Version); !errors.Is(err, ErrNotInstalled) {
			return current, hold, err
		}
	}
}

// retire moves a version into the folder trash, unless it is held.
func (s Store) retire(name, version, trash string) error {
	lock, err := s.lock(name + "@" + version)
	if err != nil {
		return err
	}
	defer lock.Close()
	if free, err := lock.TryLock(); err != nil {
		return err
	} else if !free {
		return errInUse
	}
	return os.Rename(s.path(name, version), filepath.Join(trash, version))
}
