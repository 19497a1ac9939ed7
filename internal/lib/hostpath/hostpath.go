// Package hostpath answers questions about absolute paths of the host.
package hostpath

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Contains reports whether path is dir or lies below it. Both are clean and absolute.
func Contains(dir, path string) bool {
	return path == dir || dir == "/" || strings.HasPrefix(path, dir+"/")
}

// RealPath resolves the links in an absolute path whose end need not exist.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(RealPath(parent), filepath.Base(path))
}

// Resolve makes a path absolute, starting a relative one at dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Exists reports whether anything is at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Type is the kind of file at path itself, or ModeIrregular if there is none.
func Type(path string) fs.FileMode {
	info, err := os.Lstat(path)
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode().Type()
}
