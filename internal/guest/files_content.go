//go:build linux

package guest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// sendRaw follows the entry with bytes. From there on, a failure can only be told by a reset.
func (c *fileCall) sendRaw(write func(io.Writer) error) error {
	if err := c.describe(c.Path); err != nil {
		return err
	}
	var out io.Writer = c.stream
	if c.door != nil {
		out = c.door
	}
	if err := write(out); err != nil {
		wire.Abort(c.stream)
	}
	return nil
}

// received ends with the stream, which fails if the sender did.
func (c *fileCall) received() io.Reader {
	if c.door != nil {
		return io.MultiReader(c.door, c.stream)
	}
	return c.stream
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
	return c.sendRaw(func(out io.Writer) error {
		if c.door == nil {
			return copyBlocks(out, file)
		}
		_, err := file.WriteTo(out) // the kernel's own copy
		return err
	})
}

func receiveFile(c *fileCall) error {
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
		return err
	}
	file, err := openRegular(c.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, cmp.Or(c.Mode, 0o644))
	if err != nil {
		return err
	}
	if c.door != nil {
		_, err = file.ReadFrom(c.door) // the kernel's own copy
	}
	if err == nil {
		err = copyBlocks(file, c.stream)
	}
	if err == nil && c.Mode != 0 {
		err = file.Chmod(c.Mode)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return c.describe(c.Path)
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
	if err := tarball.Unpack(c.received(), root, tarball.Rules{AnyLink: true, KeepPrivate: true, KeepTimes: true}); err != nil {
		return err
	}
	return c.describe(c.Path)
}
