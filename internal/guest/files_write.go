//go:build linux

package guest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// receiveFile changes a file only once all of its new content has come. The sender may fail, or be reading that very file.
func receiveFile(c *fileCall) error {
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
		return err
	}
	var start bytes.Buffer
	_, err := io.CopyN(&start, c.received(), wire.LargeFile)
	switch err {
	case io.EOF: //nolint:errorlint // a lost connection wraps EOF
		err = c.overwrite(&start)
	case nil:
		err = c.receiveLarge(&start)
	}
	if err != nil {
		return err
	}
	return c.describe(c.Path)
}

func (c *fileCall) overwrite(content io.Reader) error {
	file, err := openRegular(c.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, cmp.Or(c.Mode, 0o644))
	if err != nil {
		return err
	}
	if _, err = file.ReadFrom(content); err == nil && c.Mode != 0 {
		err = file.Chmod(c.Mode)
	}
	return errors.Join(err, file.Close())
}

func (c *fileCall) receiveLarge(start *bytes.Buffer) error {
	existing, err := openRegular(c.Path, os.O_WRONLY, 0)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		_ = existing.Close()
	} else if !isNew {
		return err
	}
	part, err := createPart(filepath.Dir(c.Path))
	if err != nil && !isNew { // a file may be writable in a folder that is not
		part, err = createPart(os.TempDir())
	}
	if err != nil {
		return c.asOwn(err)
	}
	defer os.Remove(part.Name())
	defer part.Close()
	if _, err = start.WriteTo(part); err == nil && c.door != nil {
		_, err = part.ReadFrom(c.door) // the kernel's own copy
	}
	if err == nil {
		err = copyBlocks(part, c.stream)
	}
	if err != nil || c.replaceWith(part) {
		return c.asOwn(err)
	}
	if _, err := part.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return c.overwrite(part)
}

func createPart(dir string) (*os.File, error) { return os.CreateTemp(dir, ".agentbox-") }

// asOwn names the caller's file in an error about its part.
func (c *fileCall) asOwn(err error) error {
	if failed := (&fs.PathError{}); errors.As(err, &failed) {
		return &fs.PathError{Op: failed.Op, Path: c.Path, Err: failed.Err}
	}
	return err
}

// replaceWith is false where a rename would differ from writing the file: for a link, a mount, or another user's file.
func (c *fileCall) replaceWith(part *os.File) bool {
	mode := cmp.Or(c.Mode, 0o644)
	if old, err := os.Lstat(c.Path); err == nil {
		ids := old.Sys().(*syscall.Stat_t)
		if !old.Mode().IsRegular() || ids.Nlink > 1 || part.Chown(int(ids.Uid), int(ids.Gid)) != nil {
			return false
		}
		mode = cmp.Or(c.Mode, old.Mode())
	}
	return part.Chmod(mode) == nil && os.Rename(part.Name(), c.Path) == nil
}
