package engine

import (
	"context"
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// PinnedGuest is the guest once more. A sandbox's root can move the folders above wire.GuestPath
// and put a program of its own there, but nothing can move a mount in /dev.
const PinnedGuest = "/dev/guest"

// Lasting is the container of a program's sandbox. Limits of 0 are none.
type Lasting struct {
	Name, Image string
	Labels      map[string]string
	// Guest is the host's path of the guest, and Args are its arguments.
	Guest string
	Args  []string
	// Doors, if set, is the host's folder for wire.ProgramDoors. Nothing else is mounted.
	Doors                         string
	Capabilities, SecurityOptions []string
	CPUs                          float64
	Memory, Processes             int64
}

// CreateLasting creates a container with no network, which is removed when its guest ends.
// An engine that does not see this machine's files is sent the guest.
func (e *Engine) CreateLasting(ctx context.Context, l Lasting) error {
	config := &container.Config{
		Image: l.Image, Entrypoint: []string{wire.GuestPath}, Cmd: l.Args, User: "0:0", WorkingDir: "/", Hostname: "agentbox", Labels: l.Labels,
	}
	host := &container.HostConfig{
		NetworkMode: "none", CapDrop: []string{"ALL"}, CapAdd: l.Capabilities, SecurityOpt: l.SecurityOptions,
		Resources: container.Resources{NanoCPUs: int64(l.CPUs * 1e9), Memory: l.Memory, PidsLimit: &l.Processes},
	}
	forGuest(config, host)
	create := func(guest string) error {
		host.Binds, host.Mounts = nil, []mount.Mount{
			readOnlyBind(guest, wire.GuestPath),
			readOnlyBind(guest, PinnedGuest),
		}
		if guest == l.Guest && l.Doors != "" {
			host.Mounts = append(host.Mounts, readOnlyBind(l.Doors, wire.ProgramDoors))
		}
		// A cancelled call would still create the container, after its removal.
		_, err := e.api.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, nil, l.Name)
		return err
	}
	var err error
	if e.MayShareFiles() {
		err = create(l.Guest)
	}
	if !e.MayShareFiles() || lacksSource(err) {
		err = e.withSentGuest(ctx, l, create)
	}
	if err != nil {
		return fmt.Errorf("cannot create the sandbox: %w; check its image and its limits", err)
	}
	return nil
}
