package epp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// entry is a file as a plugin describes it. EPP has no links, owners or permissions.
type entry struct {
	Name, Path, Type, MTime text
	Size                    float64
}

func (e entry) at(path string) wire.Entry {
	mode := fs.FileMode(0o644)
	if e.Type == "dir" || e.Type == "directory" {
		mode = fs.ModeDir | 0o755
	}
	return wire.Entry{Path: path, Size: max(0, int64(e.Size)), Mode: mode, Modified: e.MTime.time()}
}

func (s *sandbox) fileCall(ctx context.Context, method, path string, in params, result any) error {
	if !utf8.ValidString(path) {
		return provider.Unsupported(fmt.Sprintf("the path %q, which is not UTF-8,", path)).Instead("rename the file")
	}
	in["path"] = cmp.Or(path, ".")
	return s.call(ctx, provider.FeatureFiles, method, in, result)
}

func (s *sandbox) Stat(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	var e entry
	if err := s.fileCall(ctx, "files.stat", file.Path, params{}, &e); err != nil {
		return wire.Entry{}, err
	}
	return e.at(cmp.Or(string(e.Path), file.Path)), nil
}

func (s *sandbox) List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error) {
	return basic.List(ctx, s.listOne, dir)
}

func (s *sandbox) listOne(ctx context.Context, dir wire.FileRequest) (entries []wire.Entry, err error) {
	var reply struct{ Entries []entry }
	if err := s.fileCall(ctx, "files.list", dir.Path, params{}, &reply); err != nil {
		return nil, err
	}
	for _, e := range reply.Entries {
		name := cmp.Or(string(e.Name), path.Base(string(e.Path)))
		if name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
			return nil, s.client.violation(fmt.Sprintf("listed a file with the name %q", s.client.quote(name)))
		}
		entries = append(entries, e.at(path.Join(dir.Path, name)))
	}
	return entries, nil
}

// MakeDir looks first, since plugins differ on a folder that exists and on missing parents.
func (s *sandbox) MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error) {
	if found, err := s.Stat(ctx, dir); err == nil {
		return found, &fs.PathError{Op: "mkdir", Path: dir.Path, Err: fs.ErrExist}
	}
	err := s.withParents(ctx, dir.Path, func() error { return s.fileCall(ctx, "files.mkdir", dir.Path, params{}, nil) })
	if err != nil {
		return wire.Entry{}, err
	}
	return s.Stat(ctx, dir)
}

// withParents makes a path's folder if create finds it missing.
func (s *sandbox) withParents(ctx context.Context, target string, create func() error) error {
	err, parent := create(), path.Dir(path.Clean(target))
	if !errors.Is(err, fs.ErrNotExist) || parent == "." || parent == "/" {
		return err
	}
	if _, err := s.MakeDir(ctx, wire.FileRequest{Path: parent}); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return create()
}

// refuseFolder guards a target, since a plugin may replace a whole folder, or move into it.
func (s *sandbox) refuseFolder(ctx context.Context, op, target string) error {
	if found, err := s.Stat(ctx, wire.FileRequest{Path: target}); err == nil && found.Mode.IsDir() {
		return &fs.PathError{Op: op, Path: target, Err: syscall.EISDIR}
	}
	return nil
}

func (s *sandbox) Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	if !utf8.ValidString(file.Path + " " + file.To) {
		return wire.Entry{}, provider.Unsupported("a path that is not UTF-8").Instead("rename the file with a command")
	}
	// A plugin that removes the destination first would lose a file that is moved onto itself.
	if path.Clean(file.Path) != path.Clean(file.To) {
		if err := s.refuseFolder(ctx, "move", file.To); err != nil {
			return wire.Entry{}, err
		}
		if err := s.call(ctx, provider.FeatureFiles, "files.move", params{"source": file.Path, "destination": file.To, "overwrite": true}, nil); err != nil {
			return wire.Entry{}, err
		}
	}
	return s.Stat(ctx, wire.FileRequest{Path: file.To})
}

func (s *sandbox) Remove(ctx context.Context, file wire.FileRequest) error {
	if name := path.Base(path.Clean(file.Path)); name == "." || name == ".." || name == "/" {
		return provider.Invalid(fmt.Sprintf("%q is not a file or folder that can be removed", file.Path), "name what is in it")
	}
	return s.fileCall(ctx, "files.remove", file.Path, params{}, nil)
}

func (s *sandbox) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	return basic.Pack(ctx, s, dir)
}

func (s *sandbox) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	return basic.Unpack(ctx, s, dir, archive)
}
