package native

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"path"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func onPath(serve func(call, wire.FileRequest) (any, error)) route {
	return func(c call) (any, error) {
		query := c.URL.Query()
		depth, err := exchange.Number("depth", query.Get("depth"), 1, 1, math.MaxInt32)
		if err = cmp.Or(exchange.Required("path", query.Get("path")), err); err != nil {
			return nil, err
		}
		return serve(c, wire.FileRequest{Path: query.Get("path"), User: query.Get("user"), Depth: depth})
	}
}

func entryOf(entry wire.Entry) object {
	kind := "file"
	if entry.Mode.IsDir() {
		kind = "directory"
	}
	return object{"name": path.Base(entry.Path), "path": entry.Path, "type": kind, "size": entry.Size, "modified": entry.Modified.UTC()}
}

func readFile(c call, file wire.FileRequest) (any, error) {
	return nil, exchange.SendFile(c.w, c.Request, c.box, file)
}

func writeFile(c call, file wire.FileRequest) (any, error) {
	_, err := c.box.WriteFile(c.Context(), file, c.Body)
	return ok(err)
}

func listFiles(c call, dir wire.FileRequest) (any, error) {
	entries, err := c.box.List(c.Context(), dir)
	shown := make([]object, len(entries))
	for i, entry := range entries {
		shown[i] = entryOf(entry)
	}
	return object{"entries": shown}, err
}

func statFile(c call, file wire.FileRequest) (any, error) {
	entry, err := c.box.Stat(c.Context(), file)
	return entryOf(entry), err
}

func fileExists(c call, file wire.FileRequest) (any, error) {
	_, err := c.box.Stat(c.Context(), file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return object{"exists": false}, nil
	}
	return object{"exists": true}, err
}

func removeFile(c call, file wire.FileRequest) (any, error) {
	return ok(c.box.Remove(c.Context(), file))
}

func makeDir(c call) (any, error) {
	var in struct{ Path, User string }
	if err := exchange.Decode(c.Request, &in); err != nil {
		return nil, err
	}
	if err := exchange.Required("path", in.Path); err != nil {
		return nil, err
	}
	_, err := c.box.MakeDir(c.Context(), wire.FileRequest{Path: in.Path, User: in.User})
	if errors.Is(err, fs.ErrExist) && operate.IsFolder(c.Context(), c.box, in.Path) {
		err = nil
	}
	return ok(err)
}

func moveFile(c call) (any, error) {
	var in struct{ Source, Destination, User string }
	if err := exchange.Decode(c.Request, &in); err != nil {
		return nil, err
	}
	if err := cmp.Or(exchange.Required("source", in.Source), exchange.Required("destination", in.Destination)); err != nil {
		return nil, err
	}
	_, err := c.box.Move(c.Context(), wire.FileRequest{Path: in.Source, To: in.Destination, User: in.User})
	return ok(err)
}

var changeNames = map[wire.Change]string{
	wire.Created: "created", wire.Written: "modified", wire.ModeChanged: "modified", wire.Removed: "deleted", wire.Renamed: "renamed",
}

func watchFiles(c call, dir wire.FileRequest) (any, error) {
	dir.Depth = exchange.WatchDepth(c.URL.Query().Get("recursive") == "true")
	next, err := c.box.Watch(c.Context(), dir)
	if err != nil {
		return nil, err
	}
	out := newEvents(c.w)
	for err == nil {
		var event wire.FileEvent
		if event, err = next(); err == nil {
			err = out.send(object{"type": changeNames[event.Change], "path": path.Join(dir.Path, event.Name)})
		}
	}
	return out.end(err)
}
