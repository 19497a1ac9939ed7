package spec

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Bind describes a bind mount that goes through the engine's mount API, which
// takes any path and never creates the source.
func Bind(source, target string, readOnly bool) types.ServiceVolumeConfig {
	return types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: source, Target: target, ReadOnly: readOnly, Bind: &types.ServiceVolumeBind{}}
}

// AddMounts adds mounts, except at a target that has one: the project's own files have the last word.
func (s *Spec) AddMounts(mounts ...types.ServiceVolumeConfig) {
	taken := map[string]bool{}
	for _, mount := range s.Service.Volumes {
		taken[path.Clean(mount.Target)] = true
	}
	for _, mount := range mounts {
		if !taken[mount.Target] {
			s.Service.Volumes, taken[mount.Target] = append(s.Service.Volumes, mount), true
		}
	}
}

// MountTargets returns the paths at which something is mounted so far.
func (s *Spec) MountTargets() map[string]bool {
	targets := map[string]bool{}
	for _, mount := range s.Service.Volumes {
		targets[path.Clean(mount.Target)] = true
	}
	return targets
}

// neverCreateSources keeps Docker from making a missing source as root's. Relabelling needs the older API, which does.
func neverCreateSources(mounts []types.ServiceVolumeConfig) {
	for i, mount := range mounts {
		if mount.Type == types.VolumeTypeBind && (mount.Bind == nil || mount.Bind.SELinux == "") {
			if mount.Bind == nil {
				mounts[i].Bind = &types.ServiceVolumeBind{}
			}
			mounts[i].Bind.CreateHostPath = false
		}
	}
}

func (s *Spec) mount(host Host) error {
	neverCreateSources(s.Service.Volumes)
	s.AddMounts(
		Bind(host.Guest, wire.GuestPath, true),
		Bind(host.State.Bin(), wire.BinPath, true),
		Bind(host.State.Project(s.Project.ID).Doors(), wire.ProjectDoors, true),
		Bind(host.State.Project(s.Project.ID).Home(), host.User.Home, false),
		Bind(s.Project.Root, s.Project.Root, false),
	)
	// Git loses changes to a tracked file that it cannot write.
	if !host.TracksConfig {
		s.AddMounts(Bind(s.Project.ConfigDir(), s.Project.ConfigDir(), true))
	}
	if err := s.mask(); err != nil {
		return err
	}
	for _, mount := range s.Service.Volumes {
		if mount.Type == types.VolumeTypeVolume && !mount.ReadOnly {
			s.Boot.Volumes = append(s.Boot.Volumes, mount.Target)
		}
	}
	slices.Sort(s.Boot.Volumes)
	return nil
}

// mask gives each masked folder a volume of its own, named by its path.
func (s *Spec) mask() error {
	dirs, err := mask.Dirs(s.Config)
	if err != nil {
		return err
	}
	if s.model.Volumes == nil {
		s.model.Volumes = types.Volumes{}
	}
	mounts := make([]types.ServiceVolumeConfig, len(dirs))
	for i, dir := range dirs {
		sum := sha256.Sum256([]byte(dir))
		key := fmt.Sprintf("mask-%x", sum[:6])
		s.model.Volumes[key] = types.VolumeConfig{Name: s.model.Name + "_" + key, Labels: types.Labels{engine.LabelRole: engine.RoleMask}}
		mounts[i] = types.ServiceVolumeConfig{
			Type: types.VolumeTypeVolume, Source: key, Target: path.Join(s.Project.Root, dir), Volume: &types.ServiceVolumeVolume{NoCopy: true},
		}
	}
	s.AddMounts(mounts...)
	return nil
}
