package spec

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// An agent can make a service read and write files, with a query if not with code of its own.
// So a service sees of the project no more than the sandbox does, and changes nothing in it.

// mountProject makes a service's mounts of the project read-only, and repeats the sandbox's volumes within them.
func (s *Spec) mountProject(service *types.ServiceConfig, host Host) {
	neverCreateSources(service.Volumes)
	for i, mount := range service.Volumes {
		if mount.Type != types.VolumeTypeBind {
			continue
		}
		// The engine would mount the path again unchecked, and a sandbox may have made it a link by then.
		if service.Restart = ""; service.Deploy != nil {
			service.Deploy.RestartPolicy = nil
		}
		source := hostpath.RealPath(mount.Source)
		if !s.overlapsProject(source) {
			continue
		}
		service.Volumes[i].Source, service.Volumes[i].ReadOnly = source, true
		allowUnlabelled(service, host)
		if source != s.Project.Root && hostpath.Contains(s.Project.Root, source) {
			s.Services.Sources = append(s.Services.Sources, source)
		}
	}
	for _, mount := range s.Service.Volumes {
		if mount.Type != types.VolumeTypeBind {
			for _, mount.Target = range s.targetsIn(*service, path.Clean(mount.Target)) {
				service.Volumes = append(service.Volumes, mount)
			}
		}
	}
}

// allowUnlabelled lets a service read the user's files under SELinux, as the sandbox does.
func allowUnlabelled(service *types.ServiceConfig, host Host) {
	if host.Engine.SELinux && !slices.Contains(service.SecurityOpt, engine.NoSELinuxLabel) {
		service.SecurityOpt = append(service.SecurityOpt, engine.NoSELinuxLabel)
	}
}

func (s *Spec) overlapsProject(source string) bool {
	return hostpath.Contains(s.Project.Root, source) || hostpath.Contains(source, s.Project.Root)
}

// targetsIn returns where a path of the project shows in a service, through the folders that it mounts.
func (s *Spec) targetsIn(service types.ServiceConfig, hostPath string) (targets []string) {
	if !hostpath.Contains(s.Project.Root, hostPath) {
		return nil
	}
	byTarget := mountsByTarget(service.Volumes)
	for _, mount := range service.Volumes {
		if mount.Type != types.VolumeTypeBind || mount.Source == hostPath || !hostpath.Contains(mount.Source, hostPath) {
			continue
		}
		target := path.Join(mount.Target, strings.TrimPrefix(hostPath, mount.Source))
		outer, _ := enclosing(byTarget, target)
		if _, taken := byTarget[target]; !taken && outer.Target == mount.Target {
			targets = append(targets, target)
		}
	}
	return targets
}

// CoversIn turns the sandbox's covers over secret files into a service's.
func (s *Spec) CoversIn(service string, covers ...engine.Bind) (moved []engine.Bind) {
	for _, cover := range covers {
		for _, cover.Target = range s.targetsIn(s.model.Services[service], cover.Target) {
			moved = append(moved, cover)
		}
	}
	return moved
}

// PinServiceSources makes each folder that a service mounts a mount point in the sandbox.
// Otherwise moving a folder into it would carry a hidden file to where the service has no cover.
func (s *Spec) PinServiceSources() {
	for _, source := range s.Services.Sources {
		outer, _ := enclosing(mountsByTarget(s.Service.Volumes), source)
		info, err := os.Lstat(source)
		if err == nil && info.IsDir() && outer.Type == types.VolumeTypeBind && outer.Source == outer.Target {
			s.AddMounts(Bind(source, source, outer.ReadOnly))
		}
	}
}

// CompleteMounts adds to one of OtherServices what depends on the project's files and on its image, and makes the mount points.
func (s *Spec) CompleteMounts(others *types.Project, name string, covers []engine.Bind, imageVolumes []string) error {
	service := others.Services[name]
	for _, cover := range s.CoversIn(name, covers...) {
		service.Volumes = append(service.Volumes, Bind(cover.Source, cover.Target, true))
	}
	// The repository's config may hold tokens, which the sandbox's copy of it does not.
	gitDir := path.Join(s.Project.Root, ".git")
	if info, err := os.Lstat(gitDir); err == nil && info.IsDir() {
		for _, target := range s.targetsIn(service, gitDir) {
			service.Volumes = append(service.Volumes, types.ServiceVolumeConfig{Type: types.VolumeTypeTmpfs, Target: target, ReadOnly: true})
		}
	}
	if service.GetScale() == 1 && len(service.VolumesFrom) == 0 {
		s.nameVolumes(others, &service, imageVolumes)
	}
	others.Services[name] = service
	if err := makeMountPoints(service.Volumes, ""); err != nil {
		return fmt.Errorf("service %s: %w", name, err)
	}
	return nil
}

// nameVolumes names the anonymous volumes, such as a database image's, which would otherwise go with the container.
func (s *Spec) nameVolumes(others *types.Project, service *types.ServiceConfig, imageVolumes []string) {
	for _, target := range imageVolumes {
		_, taken := mountsByTarget(service.Volumes)[path.Clean(target)]
		inMemory := slices.ContainsFunc(service.Tmpfs, func(entry string) bool {
			dir, _, _ := strings.Cut(entry, ":")
			return path.Clean(dir) == path.Clean(target)
		})
		if !taken && !inMemory {
			service.Volumes = append(service.Volumes, types.ServiceVolumeConfig{Type: types.VolumeTypeVolume, Target: target})
		}
	}
	if others.Volumes == nil {
		others.Volumes = types.Volumes{}
	}
	for i, mount := range service.Volumes {
		if mount.Type == types.VolumeTypeVolume && mount.Source == "" {
			sum := sha256.Sum256([]byte(path.Clean(mount.Target)))
			key := fmt.Sprintf("%s-%x", service.Name, sum[:4])
			others.Volumes[key] = types.VolumeConfig{Name: others.Name + "_" + key, Labels: labelled(nil, s.Project)}
			service.Volumes[i].Source = key
		}
	}
}
