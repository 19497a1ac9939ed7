//go:build linux

package guest

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// sendRaw follows the entry with bytes. Once those have begun on the stream itself, a failure can only be told by a reset.
func (c *fileCall) sendRaw(write func(io.Writer) error) error {
	if c.door != nil {
		if err := c.describe(c.Path); err != nil {
			return err
		}
		return write(c.door)
	}
	out := &announcer{call: c}
	err := write(out)
	switch {
	case err == nil && !out.announced:
		return c.describe(c.Path)
	case err != nil && out.announced:
		wire.Abort(c.stream)
		return nil
	}
	return err
}

// announcer sends the entry just before the first bytes, so that an early failure keeps its cause.
type announcer struct {
	call      *fileCall
	announced bool
}

func (a *announcer) Write(data []byte) (int, error) {
	if !a.announced {
		if err := a.call.describe(a.call.Path); err != nil {
			return 0, err
		}
		a.announced = true
	}
	return a.call.stream.Write(data)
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
		err = fmt.Errorf("%s is %w; use a command to work with it", path, wire.ErrNotRegular)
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
	before, err := file.Stat()
	if err != nil {
		return err
	}
	return c.sendRaw(func(out io.Writer) (err error) {
		if c.door == nil {
			err = copyBlocks(out, file)
		} else {
			_, err = file.WriteTo(out) // the kernel's own copy
		}
		return cmp.Or(err, wire.CheckWhole(file, before))
	})
}

func pack(c *fileCall) error {
	root, err := os.OpenRoot(c.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	return c.sendRaw(func(out io.Writer) error {
		_, err := tarball.Pack(out, root)
		return err
	})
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
	if _, err := tarball.Unpack(c.received(), root, tarball.Rules{AnyLink: true, KeepPrivate: true, KeepTimes: true}); err != nil {
		return err
	}
	return c.describe(c.Path)
}
