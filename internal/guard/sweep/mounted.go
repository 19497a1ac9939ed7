package sweep

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// mounted is a path with a mount on it.
type mounted struct {
	Path string
	// Inode is that of a folder which the mount keeps from sandboxes, and otherwise zero.
	Inode uint64
}

func (g *Guard) masks(dirs []string) (list []mounted) {
	for _, dir := range dirs {
		list = append(list, mounted{dir, inodeOf(filepath.Join(g.root, dir))})
	}
	return list
}

func (s scope) maskedDirs() (dirs []string) {
	for _, mask := range s.Masked {
		dirs = append(dirs, mask.Path)
	}
	return dirs
}

func inodesOf(mounts []remount.Mount) (list []mounted) {
	for _, mount := range mounts {
		entry := mounted{Path: mount.Target}
		// Where the file system ignores case, another spelling leads past the mount.
		if dir, name := filepath.Split(mount.Target); name == "hooks" && mount.Source != mount.Target && !hostpath.Exists(dir+"HOOKS") {
			entry.Inode = inodeOf(mount.Target)
		}
		list = append(list, entry)
	}
	return list
}

func inodeOf(path string) uint64 {
	info, err := os.Lstat(path)
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// isCovered is true in a hooks folder that no sandbox has seen, so that every change is the host's.
func (g *Guard) isCovered(path string) bool {
	return slices.ContainsFunc(g.book.Scope.Mounted, func(m mounted) bool {
		return m.Inode != 0 && hostpath.Contains(m.Path, path) && inodeOf(m.Path) == m.Inode
	})
}
