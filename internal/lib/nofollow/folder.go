package nofollow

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

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
)

// ErrNotPlain means that a file is too large, or not a regular file.
var ErrNotPlain = errors.New("not a plain file of a usual size")

// IsGone reports whether an error only says that nothing is at a path.
func IsGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }

// Folder is an absolute path that no sandbox can replace. Its methods take absolute paths below it.
type Folder string

// File is a regular file, or a link whose Data is its target.
type File struct {
	Mode fs.FileMode
	Data []byte
}

// IsLink reports whether the file is a symbolic link.
func (f File) IsLink() bool { return f.Mode&fs.ModeSymlink != 0 }

// at does some work in the folder that holds path, which it reaches through real folders only.
func (f Folder) at(op, path string, create bool, work func(dir Dir, name string) error) error {
	below, inside := strings.CutPrefix(path, string(f)+"/")
	if !inside || !filepath.IsLocal(below) {
		return fmt.Errorf("%s is not in %s", path, f)
	}
	names := strings.Split(filepath.Clean(below), "/")
	dir, err := Open(string(f) + "/.") // the folder itself may be a link of the user's
	if err != nil {
		return err
	}
	for i := 0; err == nil && i < len(names)-1; i++ {
		outer := dir
		if create {
			_ = outer.Mkdir(names[i]) // Enter reports what is wrong
		}
		if dir, err = outer.Enter(names[i]); errors.Is(err, unix.ELOOP) {
			err = unix.ENOTDIR // systems differ in what they call a link here
		}
		outer.Close()
	}
	if err == nil {
		defer dir.Close()
		err = work(dir, names[len(names)-1])
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// Open opens a regular file for reading.
func (f Folder) Open(path string) (file *os.File, err error) {
	err = f.at("open", path, false, func(dir Dir, name string) error {
		file, _, err = openPlain(dir, name)
		return err
	})
	return file, err
}

// openPlain also describes what it refuses to open.
func openPlain(dir Dir, name string) (file *os.File, stat unix.Stat_t, err error) {
	if err = dir.Stat(name, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotPlain
	}
	if err == nil {
		file, err = dir.Read(name, &stat)
	}
	return file, stat, err
}

// Read returns a file of at most limit bytes, or a link.
func (f Folder) Read(path string, limit int64) (read File, err error) {
	err = f.at("read", path, false, func(dir Dir, name string) error {
		file, stat, err := openPlain(dir, name)
		if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			read.Mode = fs.ModeSymlink
			read.Data, err = dir.Readlink(name)
			return err
		} else if err != nil {
			return err
		}
		defer file.Close()
		if read.Mode = fs.FileMode(stat.Mode).Perm(); stat.Size <= limit {
			read.Data, err = io.ReadAll(io.LimitReader(file, limit+1))
		}
		if max(stat.Size, int64(len(read.Data))) > limit {
			return ErrNotPlain
		}
		return err
	})
	if err != nil {
		return File{}, err
	}
	return read, nil
}

// Write puts a file or a link at path in one step, and makes the folders above it.
func (f Folder) Write(path string, file File) error {
	return f.at("write", path, true, func(dir Dir, name string) error {
		// The suffix tells tools that watch a git folder to pay no attention.
		temporary := ".agentbox-" + rand.Text() + ".lock"
		err := put(dir, temporary, file)
		if err == nil {
			err = dir.Rename(temporary, name)
		}
		if err != nil {
			_ = dir.Remove(temporary)
		}
		return err
	})
}

func put(dir Dir, name string, file File) error {
	if file.IsLink() {
		return dir.Symlink(string(file.Data), name)
	}
	out, err := dir.Create(name)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Chmod(file.Mode.Perm()), out.Close())
}

// Remove deletes a file, a link or an empty folder.
func (f Folder) Remove(path string) error {
	return f.at("remove", path, false, func(dir Dir, name string) error {
		var stat unix.Stat_t
		if dir.Stat(name, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			return dir.Rmdir(name)
		}
		return dir.Remove(name)
	})
}

// Rename moves anything within the folder.
func (f Folder) Rename(from, to string) error {
	return f.at("rename", from, false, func(source Dir, old string) error {
		return f.at("to", to, false, func(target Dir, name string) error {
			return unix.Renameat(int(source), old, int(target), name)
		})
	})
}

// Parent opens the folder that holds path, for the calls that only os.Root has.
func (f Folder) Parent(path string, create bool) (root *os.Root, err error) {
	err = f.at("open", path, create, func(dir Dir, _ string) error {
		var want unix.Stat_t
		if err := dir.Stat(".", &want); err != nil {
			return err
		}
		// A Root is made only from a path, which may lead elsewhere by now.
		if root, err = os.OpenRoot(filepath.Dir(path) + "/."); err != nil {
			return errors.Unwrap(err)
		}
		if info, err := root.Stat("."); err == nil {
			if got := info.Sys().(*syscall.Stat_t); got.Dev == want.Dev && got.Ino == want.Ino {
				return nil
			}
		}
		_ = root.Close()
		return unix.ENOTDIR
	})
	return root, err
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
	file, _, err := plainfile.Open(dir.OpenFile, name, flag)
	if errors.Is(err, plainfile.ErrOther) {
		return nil, notPlain
	}
	return file, err
}
