package basic

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// These end the walk of a back end that invents folders without end.
	maxEntries = 400_000
	maxDepth   = 200

	// Files up to smallFile are sent inFlight at a time, since each costs a round trip.
	smallFile = 1 << 20
	inFlight  = 8
)

// Lister lists one folder, whatever the request's Depth.
type Lister func(context.Context, wire.FileRequest) ([]wire.Entry, error)

// List is provider.Files.List for a back end that lists only one level.
func List(ctx context.Context, list Lister, dir wire.FileRequest) ([]wire.Entry, error) {
	entries := []wire.Entry{}
	err := walk(ctx, list, dir, func(_ string, entry wire.Entry) error {
		entries = append(entries, entry)
		return nil
	})
	return entries, err
}

// walk gives each entry down to dir.Depth with its path below dir. It follows no link.
func walk(ctx context.Context, list Lister, dir wire.FileRequest, visit func(name string, entry wire.Entry) error) error {
	seen := 0
	var descend func(below string, level int) error
	descend = func(below string, level int) error {
		entries, err := list(ctx, wire.FileRequest{Path: path.Join(dir.Path, below), User: dir.User, Depth: 1})
		if seen += len(entries); seen > maxEntries || level > maxDepth {
			return fmt.Errorf("%s has more than %d files or %d levels; ask for a smaller folder", dir.Path, maxEntries, maxDepth)
		}
		for _, entry := range entries {
			name := path.Join(below, path.Base(entry.Path))
			if err == nil {
				err = visit(name, entry)
			}
			if err == nil && entry.Mode.IsDir() && entry.LinkTarget == "" && level < dir.Depth {
				err = descend(name, level+1)
			}
		}
		return err
	}
	return descend("", 1)
}

// Pack is provider.Files.Pack, made of List and ReadFile.
func Pack(ctx context.Context, files provider.Files, dir wire.FileRequest) (io.ReadCloser, error) {
	if _, err := files.Stat(ctx, dir); err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	go func() {
		archive := tar.NewWriter(writer)
		dir.Depth = maxDepth + 1
		err := walk(ctx, files.List, dir, func(name string, entry wire.Entry) error {
			return packEntry(ctx, files, archive, wire.FileRequest{Path: path.Join(dir.Path, name), User: dir.User}, name, entry)
		})
		if err == nil {
			err = archive.Close()
		}
		_ = writer.CloseWithError(err)
	}()
	return reader, nil
}

func packEntry(ctx context.Context, files provider.Files, archive *tar.Writer, file wire.FileRequest, name string, entry wire.Entry) error {
	header := &tar.Header{Name: name, Mode: int64(cmp.Or(entry.Mode.Perm(), 0o644)), ModTime: entry.Modified}
	switch {
	case entry.LinkTarget != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, entry.LinkTarget
		return archive.WriteHeader(header)
	case entry.Mode.IsDir():
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case !entry.Mode.IsRegular():
		return nil
	}
	content, err := files.ReadFile(ctx, file)
	if err != nil {
		return err
	}
	defer content.Close()
	header.Typeflag, header.Size = tar.TypeReg, entry.Size
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	if copied, err := io.Copy(archive, content); errors.Is(err, tar.ErrWriteTooLong) || err == nil && copied < entry.Size {
		return fmt.Errorf("%s does not have the size that was listed; wait until nothing writes to it", file.Path)
	} else if err != nil {
		return err
	}
	return nil
}

// Unpack is provider.Files.Unpack, made of MakeDir and WriteFile.
func Unpack(ctx context.Context, files provider.Files, dir wire.FileRequest, content io.Reader) error {
	writing, ctx := errgroup.WithContext(ctx)
	writing.SetLimit(inFlight + 1)
	writing.Go(func() error {
		err := makeDir(ctx, files, dir)
		for archive := tar.NewReader(content); err == nil && ctx.Err() == nil; {
			var header *tar.Header
			if header, err = archive.Next(); err == io.EOF { //nolint:errorlint // a lost connection wraps EOF
				return nil
			} else if err == nil {
				err = unpackEntry(ctx, files, writing, dir, header, archive)
			}
		}
		return cmp.Or(err, ctx.Err())
	})
	return writing.Wait()
}

func unpackEntry(ctx context.Context, files provider.Files, writing *errgroup.Group, dir wire.FileRequest, header *tar.Header, content io.Reader) error {
	if !filepath.IsLocal(header.Name) {
		return fmt.Errorf("%q leaves the archive; pack it with relative paths", header.Name)
	}
	file := wire.FileRequest{Path: path.Join(dir.Path, header.Name), User: dir.User, Mode: header.FileInfo().Mode().Perm()}
	switch {
	case header.Typeflag == tar.TypeDir:
		return makeDir(ctx, files, file)
	case header.Typeflag != tar.TypeReg:
		return provider.Unsupported(fmt.Sprintf("uploading a link, such as %q,", header.Name)).Instead("upload an archive, and unpack it with a command")
	case header.Size > smallFile:
		_, err := files.WriteFile(ctx, file, content)
		return err
	}
	data, err := io.ReadAll(content)
	if err == nil {
		writing.Go(func() error {
			_, err := files.WriteFile(ctx, file, bytes.NewReader(data))
			return err
		})
	}
	return err
}

func makeDir(ctx context.Context, files provider.Files, dir wire.FileRequest) error {
	if _, err := files.MakeDir(ctx, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
