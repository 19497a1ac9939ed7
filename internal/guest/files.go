//go:build linux

package guest

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// fileCall is one file operation, with its paths made absolute.
type fileCall struct {
	wire.FileRequest
	given  wire.FileRequest
	stream *wire.Stream
	// door, unless nil, carries the raw bytes in the stream's place.
	door           *net.UnixConn
	owners, groups map[uint32]string
}

func (g *guest) fileOp(operate func(*fileCall) error) wire.Handler {
	return wire.Streaming(func(stream *wire.Stream, request wire.FileRequest) error {
		return g.onFile(stream, nil, request, operate)
	})
}

func (g *guest) onFile(stream *wire.Stream, door *net.UnixConn, request wire.FileRequest, operate func(*fileCall) error) error {
	user, err := g.account(request.User)
	if err != nil {
		return err
	}
	call := &fileCall{FileRequest: request, given: request, stream: stream, door: door, owners: map[uint32]string{}, groups: map[uint32]string{}}
	call.Path, call.To = g.resolve(request.Path, user), g.resolve(request.To, user)
	return asUser(user, func() error { return operate(call) })
}

// describe sends the entry of a path.
func (c *fileCall) describe(path string) error { return c.describeTo(c.stream, path) }

func (c *fileCall) describeTo(out io.Writer, path string) error {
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
	return wire.Send(out, wire.KindReply, entry)
}

func stat(c *fileCall) error { return c.describe(c.Path) }

func list(c *fileCall) error {
	out := bufio.NewWriterSize(c.stream, 16<<10)
	return cmp.Or(c.list(out, c.Path, c.Depth), out.Flush())
}

// list passes over what vanishes or cannot be read below the top folder.
func (c *fileCall) list(out io.Writer, dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil && dir == c.Path {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if err := c.describeTo(out, path); err != nil && !errors.As(err, new(*fs.PathError)) {
			return err
		}
		if entry.IsDir() && depth > 1 {
			if err := c.list(out, path, depth-1); err != nil {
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
