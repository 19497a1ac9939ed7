package operate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Transfer is what was copied.
type Transfer struct {
	// Path is where it is now.
	Path string `json:"path"`
	// Bytes is, for a folder, the size of its files.
	Bytes int64 `json:"bytes"`
}

// Upload copies a file to remote, or into it if that is a folder or ends in a slash. A folder's content goes into remote.
func Upload(ctx context.Context, box provider.Files, local, remote string) (Transfer, error) {
	info, err := os.Stat(local)
	if err != nil {
		return Transfer{}, err
	}
	if info.IsDir() {
		return uploadFolder(ctx, box, local, remote)
	}
	if strings.HasSuffix(remote, "/") || IsFolder(ctx, box, remote) {
		remote = path.Join(remote, filepath.Base(local))
	}
	target := wire.FileRequest{Path: remote, Mode: info.Mode().Perm()}
	if !info.Mode().IsRegular() {
		content := produce(ctx, func(out io.Writer) error { return copyFrom(out, local) })
		defer content.Close()
		entry, err := box.WriteFile(ctx, target, content)
		return Transfer{Path: entry.Path, Bytes: entry.Size}, err
	}
	file, err := os.Open(local)
	if err != nil {
		return Transfer{}, err
	}
	defer file.Close()
	entry, err := box.WriteFile(ctx, target, file)
	return Transfer{Path: entry.Path, Bytes: entry.Size}, cmp.Or(err, wire.CheckWhole(file, info))
}

// produce runs write on the side, so that its reader can give up on a pipe or a terminal that stays silent.
func produce(ctx context.Context, write func(io.Writer) error) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		defer context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })()
		_ = writer.CloseWithError(write(writer))
	}()
	return reader
}

func copyFrom(out io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}

// IsFolder reports whether a path is a folder, or a link to one.
func IsFolder(ctx context.Context, box provider.Files, remote string) bool {
	const maxLinks = 8
	for range maxLinks {
		entry, err := box.Stat(ctx, wire.FileRequest{Path: remote})
		if err != nil || entry.LinkTarget == "" {
			return err == nil && entry.Mode.IsDir()
		}
		if remote = entry.LinkTarget; !path.IsAbs(remote) {
			remote = path.Join(path.Dir(entry.Path), remote)
		}
	}
	return false
}

func uploadFolder(ctx context.Context, box provider.Files, local, remote string) (Transfer, error) {
	root, err := os.OpenRoot(local)
	if err != nil {
		return Transfer{}, err
	}
	defer root.Close()
	var size atomic.Int64
	archive := produce(ctx, func(out io.Writer) error {
		packed, err := tarball.Pack(out, root)
		size.Store(packed)
		return err
	})
	defer archive.Close()
	if err := box.Unpack(ctx, wire.FileRequest{Path: remote}, archive); err != nil {
		return Transfer{}, err
	}
	_, _ = io.Copy(io.Discard, archive) // its end follows the size
	entry, err := box.Stat(ctx, wire.FileRequest{Path: remote})
	return Transfer{Path: entry.Path, Bytes: size.Load()}, err
}

// Download is Upload the other way. It writes nothing but local, and what is below it.
func Download(ctx context.Context, box provider.Files, remote, local string) (Transfer, error) {
	open, write := box.ReadFile, writeFile
	if IsFolder(ctx, box, remote) {
		open, write = box.Pack, writeFolder
	} else if info, err := os.Stat(local); strings.HasSuffix(local, "/") || err == nil && info.IsDir() {
		// The name is the caller's, never the sandbox's.
		name := path.Base(remote)
		if !filepath.IsLocal(name) || name == "." {
			return Transfer{}, fmt.Errorf("%s is no folder in the sandbox; name a file or a folder", remote)
		}
		local = filepath.Join(local, name)
	}
	request, mode := wire.FileRequest{Path: remote}, fs.FileMode(0o644)
	if entry, err := box.Stat(ctx, request); err == nil && entry.Mode.IsRegular() {
		mode = 0o600 | entry.Mode&0o155
	}
	content, err := open(ctx, request)
	if err != nil {
		return Transfer{}, err
	}
	defer content.Close()
	defer context.AfterFunc(ctx, func() { _ = content.Close() })()
	size, err := write(local, content, mode)
	if err != nil {
		if wire.IsLost(err) {
			err = errors.New("the sandbox stopped sending; check that it still runs, and that all of it is readable and not being written")
		}
		return Transfer{}, errors.Join(ctx.Err(), fmt.Errorf("cannot download %s to %s: %w", remote, local, err))
	}
	return Transfer{Path: local, Bytes: size}, nil
}

// writeFile replaces a file only by a whole one, and never writes through a link.
func writeFile(local string, content io.Reader, mode fs.FileMode) (int64, error) {
	// /dev/stdout is a link, and root could replace it.
	if info, err := os.Lstat(local); err == nil && (info.Mode().Type()&^fs.ModeSymlink != 0 || filepath.Dir(local) == "/dev") {
		return 0, errors.New("that is not a regular file; choose another name, or print the file with `agentbox sandbox exec` and cat")
	}
	if err := os.MkdirAll(filepath.Dir(local), 0o755); err != nil {
		return 0, err
	}
	part, err := os.OpenFile(filepath.Join(filepath.Dir(local), ".agentbox-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return 0, err
	}
	defer os.Remove(part.Name())
	size, err := io.Copy(part, content)
	if err := errors.Join(err, part.Close()); err != nil {
		return 0, err
	}
	return size, os.Rename(part.Name(), local)
}

func writeFolder(local string, archive io.Reader, _ fs.FileMode) (int64, error) {
	if err := os.MkdirAll(local, 0o755); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(local)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	return tarball.Unpack(archive, root, tarball.Rules{AnyLink: true, KeepPrivate: true, KeepTimes: true})
}
