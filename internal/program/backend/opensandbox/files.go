package opensandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// withFile refuses a $, since execd would expand it as a variable, and has no way to quote one.
func (b *sandbox) withFile(ctx context.Context, file wire.FileRequest, use func(*execd) error) error {
	if strings.Contains(file.Path+file.To, "$") {
		return provider.Unsupported("a path with $ in it").Instead("copy the folder around it, or use a command")
	}
	if err := checkUser(file.User); err != nil {
		return err
	}
	return b.call(ctx, use)
}

func checkUser(name string) error {
	if name != "" && name != wire.Root {
		return provider.Unsupported("choosing a user")
	}
	return nil
}

// fileError goes by the words, since execd gives most failures the same status and code.
func (b *sandbox) fileError(err error) error {
	var refusal *sdk.APIError
	if !errors.As(err, &refusal) {
		return nil
	}
	said := refusal.Response.Message
	var cause error
	switch {
	case refusal.Response.Code == "FILE_NOT_FOUND":
		cause = fs.ErrNotExist
	case strings.Contains(said, "destination path already exists"):
		cause = fs.ErrExist
	default:
		for _, errno := range []syscall.Errno{syscall.ENOENT, syscall.EACCES, syscall.EPERM, syscall.EEXIST, syscall.EISDIR, syscall.ENOTDIR, syscall.ENOSPC} {
			if strings.HasSuffix(said, ": "+errno.Error()) {
				cause = errno
			}
		}
	}
	if cause == nil {
		return nil
	}
	known := provider.Classify(cause)
	known.Message = b.server.secrets.Quote(said)
	return known
}

func entryOf(info sdk.FileInfo) wire.Entry {
	permissions, _ := strconv.ParseUint(strconv.Itoa(info.Mode), 8, 32) // 644 stands for 0o644
	kind, known := map[string]fs.FileMode{"file": 0, "directory": fs.ModeDir, "symlink": fs.ModeSymlink}[info.Type]
	if !known {
		kind = fs.ModeIrregular
	}
	return wire.Entry{Path: info.Path, Size: info.Size, Mode: kind | fs.FileMode(permissions).Perm(), Modified: info.ModifiedAt, Owner: info.Owner, Group: info.Group}
}

func (b *sandbox) Stat(ctx context.Context, file wire.FileRequest) (entry wire.Entry, err error) {
	err = b.withFile(ctx, file, func(daemon *execd) error {
		found, err := daemon.GetFileInfo(ctx, file.Path)
		entry = entryOf(found[file.Path])
		return err
	})
	if err == nil && entry.Mode.Type() == fs.ModeSymlink {
		var target []byte
		target, err = b.script(ctx, `readlink -- "$1"`, entry.Path)
		entry.LinkTarget = strings.TrimSuffix(string(target), "\n")
	}
	return entry, err
}

func (b *sandbox) List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error) {
	entries := []wire.Entry{}
	err := b.withFile(ctx, dir, func(daemon *execd) error {
		listed, err := daemon.ListDirectoryWithDepth(ctx, dir.Path, max(dir.Depth, 1))
		for _, info := range listed {
			entries = append(entries, entryOf(info))
		}
		return err
	})
	return entries, err
}

func (b *sandbox) ReadFile(ctx context.Context, file wire.FileRequest) (content io.ReadCloser, err error) {
	// For a folder, execd would announce a length and then send nothing.
	if entry, err := b.Stat(ctx, file); err != nil {
		return nil, err
	} else if entry.Mode.IsDir() {
		return nil, &fs.PathError{Op: "read", Path: file.Path, Err: syscall.EISDIR}
	}
	err = b.withFile(ctx, file, func(daemon *execd) (err error) {
		content, err = daemon.DownloadFile(ctx, file.Path, "")
		return err
	})
	return content, err
}

func (b *sandbox) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error) {
	if file.Mode == 0 {
		if _, err := b.Stat(ctx, file); errors.Is(err, fs.ErrNotExist) {
			file.Mode = 0o644 // execd would make it executable
		}
	}
	if err := b.upload(ctx, file, content); err != nil {
		return wire.Entry{}, err
	}
	return b.Stat(ctx, file)
}

func (b *sandbox) upload(ctx context.Context, file wire.FileRequest, content io.Reader) error {
	return b.withFile(ctx, file, func(daemon *execd) error {
		return daemon.UploadFile(ctx, content, sdk.UploadFileOptions{Metadata: sdk.FileMetadata{Path: file.Path, Mode: sdk.OctalMode(file.Mode.Perm())}})
	})
}

// stage uploads a private file, which the command that reads it must remove.
func (b *sandbox) stage(ctx context.Context, content io.Reader) (path string, err error) {
	file := basic.Scratch("")
	return file.Path, b.upload(ctx, file, content)
}

func (b *sandbox) MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error) {
	if _, err := b.Stat(ctx, dir); err == nil {
		return wire.Entry{}, &fs.PathError{Op: "mkdir", Path: dir.Path, Err: fs.ErrExist}
	}
	if err := b.withFile(ctx, dir, func(daemon *execd) error { return daemon.CreateDirectory(ctx, dir.Path, 755) }); err != nil {
		return wire.Entry{}, err
	}
	return b.Stat(ctx, dir)
}

func (b *sandbox) Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	err := b.withFile(ctx, file, func(daemon *execd) error {
		return daemon.MoveFiles(ctx, sdk.MoveRequest{{Src: file.Path, Dest: file.To}})
	})
	if err != nil {
		return wire.Entry{}, err
	}
	return b.Stat(ctx, wire.FileRequest{Path: file.To})
}

// Remove uses the call for folders, which also takes files and links, and looks first, since that succeeds for a missing one.
func (b *sandbox) Remove(ctx context.Context, file wire.FileRequest) error {
	if _, err := b.Stat(ctx, file); err != nil {
		return err
	}
	return b.withFile(ctx, file, func(daemon *execd) error { return daemon.DeleteDirectory(ctx, file.Path) })
}

func (b *sandbox) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	return b.archiver().Pack(ctx, dir)
}

func (b *sandbox) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	return b.archiver().Unpack(ctx, dir, archive)
}

func (b *sandbox) archiver() basic.Archiver {
	return basic.Archiver{Files: b, Script: func(ctx context.Context, _, script string, args ...string) error {
		_, err := b.script(ctx, script, args...)
		return err
	}}
}

// script returns the stdout of a script that succeeds.
func (b *sandbox) script(ctx context.Context, script string, args ...string) ([]byte, error) {
	result, err := operate.Run(ctx, b, wire.Exec{Argv: append([]string{"sh", "-c", script, "sh"}, args...), Timeout: slowPatience}, nil)
	if err != nil || result.Exit.Status == 0 {
		return result.Stdout, err
	}
	return nil, &provider.Error{
		Code: provider.CodeFile, Suggestion: "check the path, and that the image has tar",
		Message: fmt.Sprintf("a command in the sandbox ended with status %d: %s", result.Exit.Status, b.server.secrets.Quote(string(result.Stderr))),
	}
}
