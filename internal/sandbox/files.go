package sandbox

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

func (g Guest) entry(ctx context.Context, op wire.Kind, file wire.FileRequest) (entry wire.Entry, err error) {
	err = g.link.Call(ctx, op, file, &entry)
	return entry, err
}

// Stat describes a file, or a link itself.
func (g Guest) Stat(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	return g.entry(ctx, wire.OpStat, file)
}

// List describes what is in a folder, down to the request's depth.
func (g Guest) List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error) {
	return collect[wire.Entry](ctx, g, wire.OpList, dir)
}

// MakeDir creates a folder, with its parents. It is fs.ErrExist if the folder is there.
func (g Guest) MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error) {
	return g.entry(ctx, wire.OpMakeDir, dir)
}

// Move renames a file or folder to the request's To.
func (g Guest) Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	return g.entry(ctx, wire.OpMove, file)
}

// Remove deletes a file, or a folder with all in it.
func (g Guest) Remove(ctx context.Context, file wire.FileRequest) error {
	return g.link.Call(ctx, wire.OpRemove, file, nil)
}

// Watch returns once the folder is watched. next waits for a change, until ctx ends.
func (g Guest) Watch(ctx context.Context, dir wire.FileRequest) (next func() (wire.FileEvent, error), err error) {
	stream, err := g.link.Start(ctx, wire.OpWatch, dir, nil)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { wire.Abort(stream) })
	return func() (event wire.FileEvent, err error) {
		err = g.link.Receive(stream, &event)
		return event, err
	}, nil
}
