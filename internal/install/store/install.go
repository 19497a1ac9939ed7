package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox/internal/install/release"
)

// workFolder holds a download until it is complete, and an old version until it is deleted.
const workFolder = ".work"

// Switch is the outcome of Use.
type Switch struct {
	// From is empty after a first install.
	From string
	To   Version
	// Downloaded is false if the store had the version.
	Downloaded bool
}

// Use makes a version current, downloading it if needed. The version may be release.Latest.
// If it fails or is killed, the current version stays as it was.
func (s Store) Use(ctx context.Context, program Program, version string, progress release.Progress) (_ Switch, err error) {
	name := program.Name
	version, err = s.Client.Resolve(ctx, program.Source, version, progress)
	if err != nil {
		return Switch{}, err
	}
	work, finish, err := s.begin(ctx, name, progress)
	if err != nil {
		return Switch{}, err
	}
	defer finish()

	before, _ := s.Current(name) // a missing or damaged one is about to be replaced
	change := Switch{From: before.Version}
	target := release.Target{Version: version, Arch: cmp.Or(s.Arch, before.Arch, runtime.GOARCH)}
	if have, err := s.Get(name, version); err != nil || have.Arch != target.Arch {
		if err := s.download(ctx, program, target, work, progress); err != nil {
			return Switch{}, err
		}
		change.Downloaded = true
	}
	if change.To, err = s.Get(name, version); err != nil {
		return Switch{}, err
	}
	if err := renameio.Symlink(version, s.path(name, currentLink)); err != nil {
		return Switch{}, err
	}
	s.prune(name, version, work)
	return change, nil
}

// begin waits until no other command changes the program, and gives it an empty work folder.
func (s Store) begin(ctx context.Context, name string, progress release.Progress) (work string, finish func(), err error) {
	lock, err := s.lock(name)
	if err != nil {
		return "", nil, err
	}
	if free, _ := lock.TryLock(); !free {
		progress.Step("waiting for another update", 0)
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return "", nil, err
		}
	}
	work = s.path(name, workFolder)
	finish = func() {
		_ = os.RemoveAll(work)
		_ = os.Remove(s.path(name)) // only if a first install failed, and left it empty
		_ = lock.Close()
	}
	// A command that was killed leaves its work behind.
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o755)); err != nil {
		finish()
		return "", nil, err
	}
	return work, finish, nil
}

func (s Store) download(ctx context.Context, program Program, target release.Target, work string, progress release.Progress) error {
	staged := filepath.Join(work, "new")
	build, err := s.Client.Fetch(ctx, program.Source, target, staged, progress)
	if errors.Is(err, release.ErrNotPublished) {
		return fmt.Errorf("%w; `agentbox agent versions %s` lists the versions", err, program.Name)
	} else if err != nil {
		return err
	}
	raw, err := json.Marshal(receipt{Build: build, Arch: target.Arch})
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(staged, receiptFile), raw, 0o644, renameio.WithTempDir(work)); err != nil {
		return err
	}
	// The same version may be there, damaged or built for another processor.
	if err := s.retire(program.Name, target.Version, work); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot replace the installed copy of %s: %w; end its sessions and try again", target.Version, err)
	}
	return os.Rename(staged, s.path(program.Name, target.Version))
}

// prune removes old versions. It keeps the current one, those in use, and the one that was
// current last, so that going back needs no download. What it cannot remove waits for the next time.
func (s Store) prune(name, current, trash string) {
	now := time.Now()
	_ = os.Chtimes(s.path(name, current), now, now)
	var previous string
	var previousUsed time.Time
	versions := s.Versions(name)
	for _, version := range versions {
		if info, err := os.Stat(s.path(name, version)); err == nil && version != current && info.ModTime().After(previousUsed) {
			previous, previousUsed = version, info.ModTime()
		}
	}
	for _, version := range versions {
		if version != current && version != previous {
			_ = s.retire(name, version, trash)
		}
	}
}
