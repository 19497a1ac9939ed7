package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Whereabouts say where a project was when it was last used.
type Whereabouts struct {
	Root string
	// Disk is the mount point of Root's file system.
	Disk string
}

const whereaboutsFile = "whereabouts"

// Register records the project's whereabouts, since its id does not give them away.
func (p Project) Register(st state.Dir) error {
	return statefile.WriteChanged(st.Project(p.ID).Path(whereaboutsFile), p.Root+"\x00"+diskOf(p.Root))
}

// Recorded returns what Register wrote.
func Recorded(dir state.ProjectDir) (w Whereabouts, ok bool) {
	data, _ := os.ReadFile(dir.Path(whereaboutsFile))
	w.Root, w.Disk, ok = strings.Cut(string(data), "\x00")
	return w, ok
}

// IsOwn reports whether id is what this user's project at root would have.
func IsOwn(id, root string) bool { return id == idOf(root) }

// Missing reports whether the folder is not there. One that cannot be looked at is not missing.
func (w Whereabouts) Missing() bool {
	_, err := os.Lstat(w.Root)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// DiskMounted reports whether the folder would be seen if it existed.
func (w Whereabouts) DiskMounted() bool { return hostpath.Exists(w.Disk) && diskOf(w.Disk) == w.Disk }

func diskOf(dir string) string {
	var here, above syscall.Stat_t
	_ = syscall.Stat(dir, &here)
	for dir != "/" && syscall.Stat(filepath.Dir(dir), &above) == nil && above.Dev == here.Dev {
		dir = filepath.Dir(dir)
	}
	return dir
}
