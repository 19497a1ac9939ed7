package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// guestCapabilities, with their Linux numbers, let the guest set the container
// up and start sessions as the user. It drops NET_ADMIN after boot, and the
// rest is what a package manager needs under `run --user root`.
var guestCapabilities = map[string]uint{
	"CHOWN": 0, "DAC_OVERRIDE": 1, "FOWNER": 3, "FSETID": 4, "KILL": 5, "SETGID": 6, "SETUID": 7, "SETPCAP": 8, "NET_ADMIN": 12,
}

// GuestCapabilities returns the names and the mask of the capabilities of a guest with no network of the engine's.
func GuestCapabilities() (names []string, mask uint64) {
	for _, bit := range guestCapabilities {
		mask |= 1 << bit
	}
	return slices.Sorted(maps.Keys(guestCapabilities)), mask
}

// Confine adds what makes the service a sandbox. It reads and writes no file.
func (s *Spec) Confine(host Host) error {
	steps := []func(Host) error{s.runGuest, s.limitPowers, s.limitResources, s.closeNetwork, s.mount, s.inlineFiles, s.label, s.confineServices}
	for _, step := range steps {
		if err := step(host); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) runGuest(host Host) error {
	if s.Service.User != "" {
		return fmt.Errorf("the %s service sets `user`, but commands always run as you; remove it, and use `agentbox run --user root` when you need root", ServiceName)
	}
	s.Service.User = "0:0"
	s.Service.Entrypoint, s.Service.Command = types.ShellCommand{wire.GuestPath}, types.ShellCommand{}
	s.Service.WorkingDir = "/"
	s.Service.Hostname = cmp.Or(s.Service.Hostname, "agentbox")
	s.Service.Environment = types.NewMappingWithEquals([]string{"LANG=C.UTF-8"}).OverrideBy(s.Service.Environment)
	s.Boot.Umask = &host.Umask
	s.Boot.User, s.Boot.Project, s.Boot.Sudo = host.User, s.Project.Root, s.Settings.Sudo
	return nil
}

func (s *Spec) limitPowers(host Host) error {
	if s.Service.Privileged {
		return nil
	}
	s.Service.CapDrop = []string{"ALL"}
	for _, name := range slices.Sorted(maps.Keys(guestCapabilities)) {
		if !addsCapability(s.Service, name) && (name != "NET_ADMIN" || !s.HasOwnNetwork()) {
			s.Service.CapAdd = append(s.Service.CapAdd, name)
			s.Boot.GuestCapabilities |= 1 << guestCapabilities[name]
		}
	}
	if !s.Settings.Sudo {
		s.Service.SecurityOpt = append(s.Service.SecurityOpt, engine.NoNewPrivileges)
	}
	if host.Engine.SELinux {
		// The other way to let the container at the project is to relabel the user's files.
		s.Service.SecurityOpt = append(s.Service.SecurityOpt, engine.NoSELinuxLabel)
	}
	return nil
}

func addsCapability(service types.ServiceConfig, name string) bool {
	return slices.ContainsFunc(service.CapAdd, func(added string) bool {
		added = strings.TrimPrefix(strings.ToUpper(added), "CAP_")
		return added == name || added == "ALL"
	})
}

func (s *Spec) limitResources(host Host) error {
	const sharedMemory = 1 << 30 // Docker's 64 MB crashes browsers under test; only what is used counts
	s.Service.ShmSize = cmp.Or(s.Service.ShmSize, sharedMemory)
	limitMemory(&s.Service, host)
	return nil
}

// limitMemory leaves a quarter of the engine's memory to everything else.
func limitMemory(service *types.ServiceConfig, host Host) {
	if host.Engine.LimitsMemory && !HasMemoryLimit(*service) {
		service.MemLimit = types.UnitBytes(host.Engine.Memory / 4 * 3)
	}
}

// HasMemoryLimit reports whether a service asks for one.
func HasMemoryLimit(service types.ServiceConfig) bool {
	return service.MemLimit != 0 || deployLimits(service).MemoryBytes != 0
}

func deployLimits(service types.ServiceConfig) types.Resource {
	if service.Deploy == nil || service.Deploy.Resources.Limits == nil {
		return types.Resource{}
	}
	return *service.Deploy.Resources.Limits
}

// HasOwnNetwork reports whether the sandbox has a network of the engine's, which bypasses the supervisor.
func (s *Spec) HasOwnNetwork() bool {
	return s.Service.NetworkMode != "" && s.Service.NetworkMode != "none"
}

// closeNetwork also takes over the two settings that the engine drops for a container with no network.
func (s *Spec) closeNetwork(Host) error {
	if s.Boot.OwnNetwork = s.HasOwnNetwork(); s.Boot.OwnNetwork {
		return nil
	}
	s.Service.NetworkMode, s.Service.Networks = "none", nil
	for _, name := range slices.Sorted(maps.Keys(s.Service.ExtraHosts)) {
		for _, address := range s.Service.ExtraHosts[name] {
			if address == "host-gateway" {
				address = "127.0.0.1" // where host_ports are
			}
			s.Boot.Hosts = append(s.Boot.Hosts, address+" "+name)
		}
	}
	s.Ports = s.Service.Ports
	s.Service.ExtraHosts, s.Service.Ports, s.Service.Expose = nil, nil, nil
	return nil
}

func labelled(labels types.Labels, owner project.Project) types.Labels {
	merged := types.Labels{}
	maps.Copy(merged, labels)
	merged[engine.LabelProject], merged[engine.LabelPath] = owner.ID, owner.Root
	return merged
}

// Labels returns a copy of labels with the project's, and with a role.
func (s *Spec) Labels(labels types.Labels, role string) types.Labels {
	return labelled(labels, s.Project).Add(engine.LabelRole, role)
}

func (s *Spec) label(Host) error {
	s.Service.Labels = labelled(s.Service.Labels, s.Project)
	for name, volume := range s.model.Volumes {
		if !volume.External {
			owner := s.Project
			if volume.Labels[engine.LabelRole] == engine.RoleCache { // worktrees use their main checkout's
				owner = s.Project.Main()
				volume.Name = strings.Replace(volume.Name, s.Project.Name(), owner.Name(), 1)
			}
			volume.Labels = labelled(volume.Labels, owner)
			s.model.Volumes[name] = volume
		}
	}
	return nil
}
