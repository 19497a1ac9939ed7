//go:build linux

package guest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// fileCall is one file operation, with its paths made absolute.
type fileCall struct {
	wire.FileRequest
	given          wire.FileRequest
	stream         *wire.Stream
	owners, groups map[uint32]string
}

func (g *guest) fileOp(operate func(*fileCall) error) wire.Handler {
	return wire.Streaming(func(stream *wire.Stream, request wire.FileRequest) error {
		user, err := g.account(request.User)
		if err != nil {
			return err
		}
		call := &fileCall{FileRequest: request, given: request, stream: stream, owners: map[uint32]string{}, groups: map[uint32]string{}}
		call.Path, call.To = g.resolve(request.Path, user), g.resolve(request.To, user)
		return asUser(user, func() error { return operate(call) })
	})
}

// describe sends the entry of a path.
func (c *fileCall) describe(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	ids := info.Sys().(*syscall.Stat_t)
	if c.owners[ids.Uid] == "" {
		c.owners[ids.Uid] = strconv.Itoa(int(ids.Uid))
		if owner, err := user.LookupId(c.owners[ids.Uid]); err == nil {
			c.owners[ids.Uid] = owner.Username
		}
	}
	if c.groups[ids.Gid] == "" {
		c.groups[ids.Gid] = strconv.Itoa(int(ids.Gid))
		if group, err := user.LookupGroupId(c.groups[ids.Gid]); err == nil {
			c.groups[ids.Gid] = group.Name
		}
	}
	entry := wire.Entry{Path: path, Size: info.Size(), Mode: info.Mode(), Modified: info.ModTime(), Owner: c.owners[ids.Uid], Group: c.groups[ids.Gid]}
	if info.Mode()&fs.ModeSymlink != 0 {
		entry.LinkTarget, _ = os.Readlink(path)
	}
	return wire.Send(c.stream, wire.KindReply, entry)
}

// sendRaw follows the entry with bytes. From there on, a failure can only be told by a reset.
func (c *fileCall) sendRaw(write func(io.Writer) error) error {
	if err := c.describe(c.Path); err != nil {
		return err
	}
	if err := write(c.stream); err != nil {
		wire.Abort(c.stream)
	}
	return nil
}

// openRegular refuses a pipe or a device, on which a call would hang.
func openRegular(path string, flag int, mode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, mode)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = &fs.PathError{Op: "open", Path: path, Err: syscall.EISDIR}
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file; use a command to work with it", path)
	default:
		return file, nil
	}
	_ = file.Close()
	return nil, err
}

var blocks = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyBlocks moves data in the channel's block size.
func copyBlocks(dst io.Writer, src io.Reader) error {
	block := blocks.Get().(*[64 << 10]byte)
	defer blocks.Put(block)
	_, err := io.CopyBuffer(struct{ io.Writer }{dst}, struct{ io.Reader }{src}, block[:])
	return err
}

func readFile(c *fileCall) error {
	file, err := openRegular(c.Path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.sendRaw(func(out io.Writer) error { return copyBlocks(out, file) })
}

func receiveFile(c *fileCall) error {
	return c.write(func(file *os.File) error { return copyBlocks(file, c.stream) })
}

func (c *fileCall) write(fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
		return err
	}
	file, err := openRegular(c.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, cmp.Or(c.Mode, 0o644))
	if err != nil {
		return err
	}
	if err = fill(file); err == nil && c.Mode != 0 {
		err = file.Chmod(c.Mode)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return c.describe(c.Path)
}

func stat(c *fileCall) error { return c.describe(c.Path) }

func list(c *fileCall) error { return c.list(c.Path, c.Depth) }

// list passes over what vanishes or cannot be read below the top folder.
func (c *fileCall) list(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil && dir == c.Path {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if err := c.describe(path); err != nil && !errors.As(err, new(*fs.PathError)) {
			return err
		}
		if entry.IsDir() && depth > 1 {
			if err := c.list(path, depth-1); err != nil {
				return err
			}
		}
	}
	return nil
}

func makeDir(c *fileCall) error {
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(c.Path, 0o755); err != nil {
		return err
	}
	return c.describe(c.Path)
}

// checkRemovable refuses what rm does, since an empty path would otherwise mean the whole project.
func (c *fileCall) checkRemovable() error {
	if name := filepath.Base(c.given.Path); name == "." || name == ".." || c.Path == "/" {
		return fmt.Errorf("%q cannot be removed or moved; give the folder's own name", c.given.Path)
	}
	_, err := os.Lstat(c.Path)
	return err
}

func move(c *fileCall) error {
	if err := c.checkRemovable(); err != nil {
		return err
	}
	if strings.HasPrefix(c.To, c.Path+"/") {
		return fmt.Errorf("%s cannot be moved into itself; choose another destination", c.Path)
	}
	if err := os.MkdirAll(filepath.Dir(c.To), 0o755); err != nil {
		return err
	}
	if err := rename(c.Path, c.To); err != nil {
		return err
	}
	return c.describe(c.To)
}

func remove(c *fileCall) error {
	if err := c.checkRemovable(); err != nil {
		return err
	}
	if err := os.RemoveAll(c.Path); err != nil {
		return err
	}
	return wire.Send(c.stream, wire.KindReply, nil)
}

func pack(c *fileCall) error {
	root, err := os.OpenRoot(c.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	return c.sendRaw(func(out io.Writer) error { return tarball.Pack(out, root) })
}

func unpack(c *fileCall) error {
	if err := os.MkdirAll(c.Path, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := tarball.Unpack(c.stream, root, tarball.Rules{AnyLink: true, KeepPrivate: true, KeepTimes: true}); err != nil {
		return err
	}
	return c.describe(c.Path)
}
