package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const lockWait = 10 * time.Second

// lock is the kernel's, so a killed command leaves none behind.
func (s Store) lock(ctx context.Context, exclusive bool) (unlock func(), err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(".lock"))
	try := lock.TryRLockContext
	if exclusive {
		try = lock.TryLockContext
	}
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err = try(waiting, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = &provider.Error{Code: provider.CodeInstall, Message: "another agentbox command is changing or starting a plugin", Suggestion: "try again when it has ended"}
	}
	return func() { _ = lock.Close() }, err
}

// writing runs change alone, after undoing what a killed command left.
func (s Store) writing(ctx context.Context, change func() error) error {
	unlock, err := s.lock(ctx, true)
	if err != nil {
		return err
	}
	defer unlock()
	// The trash goes first, since the disk may be full.
	s.emptyTrash()
	for _, id := range names(s.path(stagingDir)) {
		if err := s.swap(id).undo(); err != nil {
			return err
		}
	}
	return change()
}

// reading runs read while no change is under way or half done.
func (s Store) reading(ctx context.Context, read func() error) error {
	if len(names(s.path(trashDir))) > 0 {
		if lock := flock.New(s.path(".lock")); succeeded(lock.TryLock()) {
			s.emptyTrash()
			_ = lock.Close()
		}
	}
	unlock, err := s.lock(ctx, false)
	if err != nil {
		return err
	}
	if len(names(s.path(stagingDir))) > 0 {
		unlock()
		return s.writing(ctx, read)
	}
	defer unlock()
	return read()
}

func succeeded(done bool, err error) bool { return done && err == nil }

// WithScratch lends an empty folder, which the next command removes if this one is killed.
func (s Store) WithScratch(ctx context.Context, use func(dir string) error) error {
	var inUse *flock.Flock
	err := s.writing(ctx, func() error {
		dir, err := s.newTrash()
		if err == nil {
			inUse = folderLock(dir)
			err = inUse.Lock()
		}
		return err
	})
	if err != nil {
		return cannotChange(err)
	}
	defer inUse.Close()
	defer func() { _ = nofollow.RemoveTree(inUse.Path()) }()
	return use(inUse.Path())
}

func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func (s Store) newTrash() (string, error) {
	if err := os.MkdirAll(s.path(trashDir), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.path(trashDir), "")
}

// emptyTrash needs the store's lock. What cannot be removed now is tried again next time.
func (s Store) emptyTrash() {
	for _, name := range names(s.path(trashDir)) {
		lock := folderLock(filepath.Join(s.path(trashDir), name))
		if succeeded(lock.TryLock()) {
			_ = nofollow.RemoveTree(lock.Path())
		}
		_ = lock.Close()
	}
}

// names lists the folders in dir, which may be missing.
func names(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, entry.Name())
		}
	}
	return found
}

func cannotChange(err error) error {
	if err == nil || errors.As(err, new(*provider.Error)) {
		return err
	}
	return provider.WithCode(provider.CodeInstall, fmt.Errorf("the plugins are as they were: %w", err))
}
