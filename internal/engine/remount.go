package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Bind is a mount of a host path.
type Bind struct {
	// Source is either Target itself, or a path that no sandbox can write.
	Source, Target string
	ReadOnly       bool
}

// privilegedHelper describes a container that works on a running one's mounts, and runs only guest, a binary of the host's.
// Its arguments so far are the mode and the process to work on.
func (e *Engine) privilegedHelper(ctx context.Context, id, guest, mode string) (*container.Config, *container.HostConfig, error) {
	sandbox, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	host := &container.HostConfig{
		PidMode: container.PidMode("container:" + id),
		CapDrop: []string{"ALL"},
		CapAdd:  []string{"SYS_ADMIN", "SYS_CHROOT", "SYS_PTRACE", "DAC_READ_SEARCH"},
		// The default profiles of both forbid mounting.
		SecurityOpt: []string{"apparmor=unconfined", NoSELinuxLabel, NoNewPrivileges},
		Mounts:      []mount.Mount{readOnlyBind(guest, wire.GuestPath)},
	}
	argv := []string{wire.GuestPath, mode, "1"}
	// Podman lets no container join a paused one.
	if !sandbox.HostConfig.PidMode.IsPrivate() || isPodman(e.api) && sandbox.State.Paused {
		host.PidMode, argv[2] = "host", strconv.Itoa(sandbox.State.Pid)
	}
	if sandbox.Config.Labels[LabelRole] == RoleService {
		argv[2] = wire.RemountService + argv[2]
	}
	return &container.Config{Image: sandbox.Image, User: "0:0", WorkingDir: "/", Entrypoint: argv}, host, nil
}

// Witness runs the helper of wire.WitnessMode, which connects to a socket of the host.
func (e *Engine) Witness(ctx context.Context, id, guest, project, socket string) error {
	config, host, err := e.privilegedHelper(ctx, id, guest, wire.WitnessMode)
	if err != nil {
		return err
	}
	config.Entrypoint = append(config.Entrypoint, strconv.Quote(project))
	host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeBind, Source: socket, Target: wire.WitnessSocket})
	_, err = e.runOnce(ctx, config, host)
	return err
}

// Remount gives a running container the mounts that it lacks.
func (e *Engine) Remount(ctx context.Context, id, guest string, binds []Bind) error {
	config, host, err := e.privilegedHelper(ctx, id, guest, wire.RemountMode)
	if err != nil {
		return err
	}
	for _, bind := range binds {
		source := ""
		if bind.Source != bind.Target {
			i := slices.IndexFunc(host.Mounts, func(m mount.Mount) bool { return m.Source == bind.Source && m.ReadOnly == bind.ReadOnly })
			if i < 0 {
				i = len(host.Mounts)
				host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeBind, Source: bind.Source, Target: "/source" + strconv.Itoa(i), ReadOnly: bind.ReadOnly})
			}
			source = host.Mounts[i].Target
		}
		config.Entrypoint = append(config.Entrypoint, access(bind.ReadOnly), strconv.Quote(source), strconv.Quote(bind.Target))
	}
	_, err = e.runOnce(ctx, config, host)
	return err
}
