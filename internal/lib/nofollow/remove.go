package nofollow

import (
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"
)

// removers is how many folders are removed side by side. Each waits for the disk more than for a core.
const removers = 16

// RemoveTree also removes folders that were made read-only, as Go's module cache is.
func RemoveTree(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return os.RemoveAll(dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// The last RemoveAll reports what is in the way of these two walks.
	var removing errgroup.Group
	removing.SetLimit(removers)
	eachFolder(root, func(name string) error {
		if !strings.Contains(name, "/") {
			return nil
		}
		removing.Go(func() error { return root.RemoveAll(name) })
		return fs.SkipDir
	})
	_ = removing.Wait()
	eachFolder(root, func(name string) error {
		_ = root.Chmod(name, 0o700)
		return nil
	})
	return os.RemoveAll(dir)
}

func eachFolder(root *os.Root, visit func(name string) error) {
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return visit(name)
		}
		return nil
	})
}
