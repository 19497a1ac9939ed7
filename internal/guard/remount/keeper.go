package remount

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// Keeper knows which file each of a guard's mounts lies over, and so when one was dropped.
type Keeper struct {
	restorer *Restorer

	mutex  sync.Mutex
	placed map[Mount]underlay
}

// underlay is the host's file below a mount.
type underlay struct {
	info fs.FileInfo
	file *os.File
}

// Keep starts to track the mounts that the container is created with. Call it before the container starts.
func (r *Restorer) Keep(mounts []Mount) *Keeper {
	k := &Keeper{restorer: r, placed: map[Mount]underlay{}}
	for _, mount := range mounts {
		k.place(mount)
	}
	return k
}

// Update gives the running sandbox each mount that is new, or whose target was
// replaced. When there is none it costs one stat per mount. A mount that is no
// longer listed stays until the sandbox ends.
func (k *Keeper) Update(ctx context.Context, change tree.Change, mounts []Mount) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	var dropped []Mount
	before := k.placed
	k.placed = map[Mount]underlay{}
	for _, mount := range mounts {
		info, err := os.Lstat(mount.Target)
		if _, repeated := k.placed[mount]; err != nil || repeated {
			continue
		}
		_, placedAnew := slices.BinarySearch(change.Placed, mount.Target)
		if old, known := before[mount]; known && !placedAnew && os.SameFile(old.info, info) {
			k.placed[mount] = old
			delete(before, mount)
		} else {
			k.place(mount)
			dropped = append(dropped, mount)
		}
	}
	release(before)
	// A folder's mount goes before those inside it.
	slices.SortStableFunc(dropped, func(a, b Mount) int { return strings.Compare(a.Target, b.Target) })
	return k.restorer.Restore(ctx, dropped)
}

// Close releases the files that the keeper holds.
func (k *Keeper) Close() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	release(k.placed)
}

func (k *Keeper) place(mount Mount) {
	if info, err := os.Lstat(mount.Target); err == nil {
		k.placed[mount] = underlay{info, nofollow.Hold(mount.Target)}
	}
}

func release(placed map[Mount]underlay) {
	for _, old := range placed {
		_ = old.file.Close()
	}
}
