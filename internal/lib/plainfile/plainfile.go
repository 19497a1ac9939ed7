// Package plainfile opens a file that somebody may have swapped for a pipe or a device, on which a plain open would hang.
package plainfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ErrOther means that a path holds something else than a regular file.
var ErrOther = errors.New("not a regular file")

// Opener is os.OpenFile, or that of an os.Root.
type Opener func(name string, flag int, mode fs.FileMode) (*os.File, error)

// Open opens a regular file. One that it creates is private.
func Open(open Opener, name string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := open(name, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: name, Err: ErrOther}
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Read returns the first limit bytes of a regular file.
func Read(open Opener, name string, flag int, limit int64) ([]byte, fs.FileInfo, error) {
	file, info, err := Open(open, name, flag)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, info, err
}
