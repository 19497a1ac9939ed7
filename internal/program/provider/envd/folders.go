package envd

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// envd has no call for a folder, and none for a link or a mode. So a folder travels as one archive, which the sandbox's tar makes or unpacks.

// packScript stores hard links as files where tar can. It leaves out the archive itself, which may lie in that folder.
const packScript = `umask 077; tar --hard-dereference --version >/dev/null 2>&1 && copies=--hard-dereference
tar -c $copies --exclude "${1##*/}" -f "$1" -C "$2" .`

func newArchive(user string) wire.FileRequest {
	return wire.FileRequest{Path: "/tmp/.agentbox-" + rand.Text() + ".tar", User: user}
}

func (c *Client) discard(ctx context.Context, archive wire.FileRequest) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	_ = c.fileCall(ctx, "Remove", archive.User, e2bwire.FileRequest{Path: archive.Path}, nil) // the transfer's result matters more
}

// Pack implements provider.Files.
func (c *Client) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	folder, err := c.Stat(ctx, dir)
	if err != nil {
		return nil, err
	}
	archive := newArchive(dir.User)
	defer c.discard(ctx, archive) // envd has it open by then
	if err := c.script(ctx, dir.User, 0, packScript, archive.Path, folder.Path); err != nil {
		return nil, provider.WithCode(provider.CodeFile, err)
	}
	return c.ReadFile(ctx, archive)
}

// Unpack implements provider.Files.
func (c *Client) Unpack(ctx context.Context, dir wire.FileRequest, content io.Reader) error {
	folder, err := c.Stat(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		folder, err = c.MakeDir(ctx, dir)
	}
	if err != nil {
		return err
	}
	archive := newArchive(dir.User)
	defer c.discard(ctx, archive)
	if err := c.upload(ctx, archive, content); err != nil {
		return err
	}
	return provider.WithCode(provider.CodeFile, c.script(ctx, dir.User, 0, `tar -xof "$1" -C "$2"`, archive.Path, folder.Path))
}
