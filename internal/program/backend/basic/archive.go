package basic

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// packScript stores hard links as files where tar can. It leaves out the archive itself, which may lie in that folder.
const packScript = `umask 077; unset TAR_OPTIONS; tar --hard-dereference --version >/dev/null 2>&1 && copies=--hard-dereference
tar -c $copies --exclude "${1##*/}" -f "$1" -C "$2" .`

const unpackScript = `unset TAR_OPTIONS; tar -xof "$1" -C "$2"`

// Archiver moves a folder as one file, which the sandbox's own tar makes or unpacks. Unlike single-file calls, that keeps links, modes and times.
type Archiver struct {
	Files provider.Files
	// Script runs a script in sh, with args from $1 on, and fails if it does.
	Script func(ctx context.Context, user, script string, args ...string) error
}

// Scratch names a new private file in a sandbox.
func Scratch(user string) wire.FileRequest {
	return wire.FileRequest{Path: "/tmp/.agentbox-" + rand.Text(), User: user, Mode: 0o600}
}

func (a Archiver) discard(ctx context.Context, archive wire.FileRequest) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_ = a.Files.Remove(ctx, archive) // the transfer's result matters more
}

// Pack is provider.Files.Pack.
func (a Archiver) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	folder, err := a.Files.Stat(ctx, dir)
	if err != nil {
		return nil, err
	}
	archive := Scratch(dir.User)
	defer a.discard(ctx, archive) // the sandbox has it open by then
	if err := a.Script(ctx, dir.User, packScript, archive.Path, folder.Path); err != nil {
		return nil, provider.WithCode(provider.CodeFile, err)
	}
	return a.Files.ReadFile(ctx, archive)
}

// Unpack is provider.Files.Unpack.
func (a Archiver) Unpack(ctx context.Context, dir wire.FileRequest, content io.Reader) error {
	folder, err := a.Files.Stat(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		folder, err = a.Files.MakeDir(ctx, dir)
	}
	if err != nil {
		return err
	}
	archive := Scratch(dir.User)
	defer a.discard(ctx, archive)
	if _, err := a.Files.WriteFile(ctx, archive, content); err != nil {
		return err
	}
	return provider.WithCode(provider.CodeFile, a.Script(ctx, dir.User, unpackScript, archive.Path, folder.Path))
}
