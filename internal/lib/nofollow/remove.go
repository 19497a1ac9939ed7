package nofollow

import (
	"io/fs"
	"os"
)

// RemoveTree also removes folders that were made read-only, as Go's module cache is.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // RemoveAll reports what is in the way
		}
		return nil
	})
	return os.RemoveAll(dir)
}
