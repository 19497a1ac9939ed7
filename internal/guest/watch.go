//go:build linux

package guest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

var changes = []struct {
	op     fsnotify.Op
	change wire.Change
}{
	{fsnotify.Create, wire.Created},
	{fsnotify.Write, wire.Written},
	{fsnotify.Chmod, wire.ModeChanged},
	{fsnotify.Rename, wire.Renamed},
	{fsnotify.Remove, wire.Removed},
}

func (g *guest) watch(stream *wire.Stream, request wire.FileRequest) error {
	user, err := g.account(request.User)
	if err != nil {
		return err
	}
	top, recursive := g.resolve(request.Path, user), request.Depth > 1
	if _, err := os.ReadDir(top); err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	add := func(dir string) error {
		return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil //nolint:nilerr // it has vanished already
			}
			return watcher.Add(path)
		})
	}
	if err = watcher.Add(top); err == nil && recursive {
		err = add(top)
	}
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.CopyN(io.Discard, stream, 1) // the caller sends nothing, until it goes
		_ = watcher.Close()
	}()

	for err = wire.Send(stream, wire.KindReply, nil); err == nil; {
		select {
		case err := <-watcher.Errors:
			return err
		case event := <-watcher.Events:
			if recursive && event.Has(fsnotify.Create) {
				_ = add(event.Name)
			}
			name, _ := filepath.Rel(top, event.Name)
			for _, kind := range changes {
				if event.Has(kind.op) {
					err = wire.Send(stream, wire.KindReply, wire.FileEvent{Name: name, Change: kind.change})
				}
			}
		}
	}
	return err
}
