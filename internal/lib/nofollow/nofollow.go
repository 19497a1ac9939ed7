// Package nofollow works in folders that a sandbox can change at any moment.
// Unlike os.Root it follows no link at all, not even one that stays in the
// tree, where it could lead to a hidden file or into .git.
package nofollow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// Dir is an open folder. Its methods take one name, unless they say otherwise.
type Dir int

const dirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// Open opens a folder whose parents no sandbox can change.
func Open(dir string) (Dir, error) {
	opened, err := Dir(unix.AT_FDCWD).Enter(dir)
	if err != nil {
		return opened, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	return opened, nil
}

// Close releases the folder.
func (d Dir) Close() { _ = unix.Close(int(d)) }

// Enter opens a folder in d.
func (d Dir) Enter(name string) (Dir, error) {
	fd, err := d.open(name, dirFlags, 0)
	return Dir(fd), err
}

func (d Dir) open(name string, flags int, mode uint32) (int, error) {
	for {
		if fd, err := unix.Openat(int(d), name, flags, mode); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// Descend opens a folder at any depth below d. The empty path is d itself.
func (d Dir) Descend(below string) (Dir, error) {
	first, rest, deeper := strings.Cut(path.Clean(below), "/")
	next, err := d.Enter(first)
	if err != nil || !deeper {
		return next, err
	}
	defer next.Close()
	return next.Descend(rest)
}

// Names lists the folder, in no order.
func (d Dir) Names() ([]string, error) {
	own, err := d.Enter(".")
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(own), "")
	defer file.Close()
	return file.Readdirnames(-1)
}

// Stat describes an entry, or with "." the folder.
func (d Dir) Stat(name string, stat *unix.Stat_t) error {
	for {
		if err := unix.Fstatat(int(d), name, stat, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// Read opens a regular file, and never waits for a pipe.
func (d Dir) Read(name string, stat *unix.Stat_t) (*os.File, error) {
	fd, err := d.open(name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Fstat(fd, stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = unix.EINVAL
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// ReadFile returns the first limit bytes of a regular file at any depth below d.
func (d Dir) ReadFile(below string, limit int64) ([]byte, error) {
	dir, err := d.Descend(path.Dir(below))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, err := dir.Read(path.Base(below), new(unix.Stat_t))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Readlink returns a link's target.
func (d Dir) Readlink(name string) ([]byte, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(d), name, target)
	return target[:max(n, 0)], err
}

// Create makes a file that only its owner can read, and fails if the name is taken.
func (d Dir) Create(name string) (*os.File, error) {
	fd, err := d.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Symlink makes a link, and fails if the name is taken.
func (d Dir) Symlink(target, name string) error { return unix.Symlinkat(target, int(d), name) }

// Mkdir makes a folder.
func (d Dir) Mkdir(name string) error { return unix.Mkdirat(int(d), name, 0o777) }

// Rename replaces whatever file has the new name.
func (d Dir) Rename(from, to string) error { return unix.Renameat(int(d), from, int(d), to) }

// Remove deletes anything but a folder.
func (d Dir) Remove(name string) error { return unix.Unlinkat(int(d), name, 0) }

// Rmdir deletes a folder, if it is empty.
func (d Dir) Rmdir(name string) error { return unix.Unlinkat(int(d), name, unix.AT_REMOVEDIR) }

// Chmod sets the folder's own mode.
func (d Dir) Chmod(mode uint32) error { return unix.Fchmod(int(d), mode) }
