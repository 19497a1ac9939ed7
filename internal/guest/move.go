//go:build linux

package guest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// rename also works between mounts, and for a folder of the image, which an overlay cannot rename.
func rename(from, to string) error {
	refused := os.Rename(from, to)
	if !errors.Is(refused, syscall.EXDEV) {
		return refused
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		err = moveContent(from, to, info.Mode())
	case fs.ModeSymlink:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	case 0:
		err = copyFile(from, to, info.Mode())
	default:
		return refused
	}
	if err != nil {
		return err
	}
	return os.Remove(from)
}

func moveContent(from, to string, mode fs.FileMode) error {
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.Mkdir(to, 0o700)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = rename(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
	}
	if err != nil {
		return err
	}
	return os.Chmod(to, mode)
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := openRegular(from, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := createPart(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	if err := errors.Join(copyBlocks(copied, source), copied.Chmod(mode), copied.Close()); err != nil {
		return err
	}
	return os.Rename(copied.Name(), to)
}
