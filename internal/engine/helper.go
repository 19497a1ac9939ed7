package engine

import (
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// helper describes a container that runs the guest in one of its modes, with no capabilities.
func helper(image, guest string, args ...string) (*container.Config, *container.HostConfig) {
	return &container.Config{Image: image, Entrypoint: []string{wire.GuestPath}, Cmd: args, User: "0:0", WorkingDir: "/"}, &container.HostConfig{
		CapDrop: []string{"ALL"}, SecurityOpt: []string{NoNewPrivileges, NoSELinuxLabel}, ReadonlyRootfs: true,
		Mounts: []mount.Mount{readOnlyBind(guest, wire.GuestPath)},
	}
}

// Security options, in the spellings that every engine takes. Docker has deprecated those with a colon.
const (
	NoNewPrivileges = "no-new-privileges"
	NoSELinuxLabel  = "label=disable"
)

func readOnlyBind(source, target string) mount.Mount {
	return mount.Mount{Type: mount.TypeBind, Source: source, Target: target, ReadOnly: true}
}

// access is a mount's mode, as engines and the guest spell it.
func access(readOnly bool) string {
	if readOnly {
		return "ro"
	}
	return "rw"
}
