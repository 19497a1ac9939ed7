package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// MakeMountPoints checks that every bind's source exists, and creates, as the
// user, each mount point that lies in a folder of the host. Docker would make it root's.
func (s *Spec) MakeMountPoints(host Host) error {
	dir := host.State.Project(s.Project.ID)
	if err := errors.Join(os.MkdirAll(host.State.Bin(), 0o755), os.MkdirAll(dir.Home(), 0o700), os.MkdirAll(dir.Doors(), 0o755)); err != nil {
		return err
	}
	return makeMountPoints(s.Service.Volumes, dir.Home())
}

// HostPaths lists, in order, what the engine touches on the host when it mounts: the sources of binds, and those mount points.
func (s *Spec) HostPaths() (paths []string) {
	byTarget := mountsByTarget(s.Service.Volumes)
	for target, mount := range byTarget {
		if mount.Type == types.VolumeTypeBind {
			paths = append(paths, mount.Source)
		}
		if outer, below := enclosing(byTarget, target); outer.Type == types.VolumeTypeBind {
			paths = append(paths, path.Join(outer.Source, below))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func mountsByTarget(mounts []types.ServiceVolumeConfig) map[string]types.ServiceVolumeConfig {
	byTarget := map[string]types.ServiceVolumeConfig{}
	for _, mount := range mounts {
		byTarget[path.Clean(mount.Target)] = mount
	}
	return byTarget
}

func makeMountPoints(mounts []types.ServiceVolumeConfig, home string) error {
	byTarget := mountsByTarget(mounts)
	for _, mount := range mounts {
		isDir := true
		if mount.Type == types.VolumeTypeBind {
			info, err := os.Stat(mount.Source)
			if err != nil {
				return fmt.Errorf("cannot mount %s: %w; create it, or remove it from `volumes` in .agentbox/local.yml", mount.Source, errors.Unwrap(err))
			}
			isDir = info.IsDir()
		}
		outer, below := enclosing(byTarget, path.Clean(mount.Target))
		if outer.Type != types.VolumeTypeBind {
			continue
		}
		if err := makeMountPoint(outer.Source, below, isDir, outer.Source == home); err != nil {
			return fmt.Errorf("cannot mount over %s: %w", path.Join(outer.Source, below), err)
		}
	}
	return nil
}

// enclosing returns the nearest mount above target, and target's path within it.
func enclosing(byTarget map[string]types.ServiceVolumeConfig, target string) (types.ServiceVolumeConfig, string) {
	for dir := path.Dir(target); len(dir) > 1; dir = path.Dir(dir) {
		if mount, found := byTarget[dir]; found {
			return mount, target[len(dir)+1:]
		}
	}
	return types.ServiceVolumeConfig{}, ""
}

// makeMountPoint accepts no link on the way, since a sandbox may have written
// it to move the mount. In the sandbox's own home, what is in the way is moved aside.
func makeMountPoint(dir, below string, isDir, clearWay bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	parts := strings.Split(below, "/")
	for i := range parts {
		name, wantDir := path.Join(parts[:i+1]...), isDir || i < len(parts)-1
		info, err := root.Lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = nil
		case err != nil:
		case info.Mode()&fs.ModeSymlink == 0 && info.IsDir() == wantDir:
			continue
		case clearWay:
			err = root.Rename(name, name+".moved-by-agentbox")
		case info.Mode()&fs.ModeSymlink != 0:
			err = fmt.Errorf("%s is a link, which a sandbox could have written; remove the link, or the line in .agentbox that names it", name)
		default:
			err = fmt.Errorf("%s is %s; remove it, or the line in .agentbox that names it", name, map[bool]string{true: "a file, not a folder", false: "a folder, not a file"}[wantDir])
		}
		if err == nil && wantDir {
			err = root.Mkdir(name, 0o755)
		} else if err == nil {
			err = root.WriteFile(name, nil, 0o644)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) { // another sandbox may be starting too
			return err
		}
	}
	return nil
}
