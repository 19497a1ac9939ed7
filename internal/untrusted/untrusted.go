// Package untrusted reads and writes files in a folder that a sandbox can
// write to. It follows no link, waits on no pipe, and bounds what it reads.
package untrusted

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrNotPlain means that a file is too large, or neither a regular file nor a link.
var ErrNotPlain = errors.New("not a plain file of a usual size")

// Folder is an absolute path that no sandbox can replace. Its methods take absolute paths below it.
type Folder string

// File is a regular file, or a link whose Data is its target.
type File struct {
	Mode fs.FileMode
	Data []byte
}

// IsLink reports whether the file is a symbolic link.
func (f File) IsLink() bool { return f.Mode&fs.ModeSymlink != 0 }

// Parent opens the folder that holds path, through real folders only.
func (f Folder) Parent(path string, create bool) (*os.Root, error) {
	below, inside := strings.CutPrefix(path, string(f)+"/")
	if !inside {
		return nil, fmt.Errorf("%s is not in %s", path, f)
	}
	dir, err := os.OpenRoot(string(f))
	names := strings.Split(below, "/")
	for i := 0; err == nil && i < len(names)-1; i++ {
		outer := dir
		dir, err = enter(outer, names[i], create)
		_ = outer.Close()
	}
	return dir, err
}

func enter(outer *os.Root, name string, create bool) (*os.Root, error) {
	if create {
		_ = outer.Mkdir(name, 0o755) // Lstat reports what is wrong
	}
	seen, err := outer.Lstat(name)
	if err != nil {
		return nil, err
	}
	notFolder := &fs.PathError{Op: "open", Path: filepath.Join(outer.Name(), name), Err: syscall.ENOTDIR}
	if !seen.IsDir() {
		return nil, notFolder
	}
	dir, err := outer.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(notFolder, dir.Close())
	}
	return dir, nil
}

// Read returns a file of at most limit bytes, or a link.
func (f Folder) Read(path string, limit int64) (File, error) {
	dir, err := f.Parent(path, false)
	if err != nil {
		return File{}, err
	}
	defer dir.Close()
	name := filepath.Base(path)
	seen, err := dir.Lstat(name)
	if err != nil {
		return File{}, err
	}
	if seen.Mode()&fs.ModeSymlink != 0 {
		target, err := dir.Readlink(name)
		return File{fs.ModeSymlink, []byte(target)}, err
	}
	if seen.Size() > limit {
		return File{}, fmt.Errorf("%s: %w", path, ErrNotPlain)
	}
	file, err := OpenRegular(dir, name, os.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return File{}, fmt.Errorf("%s: %w", path, ErrNotPlain)
	}
	return File{seen.Mode().Perm(), data}, err
}

// OpenRegular opens an entry of dir if it is a regular file.
func OpenRegular(dir *os.Root, name string, flag int) (*os.File, error) {
	seen, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	notPlain := fmt.Errorf("%s: %w", filepath.Join(dir.Name(), name), ErrNotPlain)
	if !seen.Mode().IsRegular() {
		return nil, notPlain
	}
	file, err := dir.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() {
		return nil, errors.Join(notPlain, file.Close())
	}
	return file, nil
}

// Write puts a file or a link at path in one step, and makes the folders above it.
func (f Folder) Write(path string, file File) error {
	dir, err := f.Parent(path, true)
	if err != nil {
		return err
	}
	defer dir.Close()
	// The suffix tells tools that watch a git folder to pay no attention.
	temporary := ".agentbox-" + rand.Text() + ".lock"
	if file.IsLink() {
		err = dir.Symlink(string(file.Data), temporary)
	} else {
		err = create(dir, temporary, file)
	}
	if err == nil {
		err = dir.Rename(temporary, filepath.Base(path))
	}
	if err != nil {
		_ = dir.Remove(temporary)
	}
	return err
}

func create(dir *os.Root, name string, file File) error {
	out, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Chmod(file.Mode.Perm()), out.Close())
}

// Remove deletes a file, a link or an empty folder.
func (f Folder) Remove(path string) error {
	dir, err := f.Parent(path, false)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Remove(filepath.Base(path))
}
