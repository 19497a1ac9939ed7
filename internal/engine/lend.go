package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Lend runs the helper of wire.OpBorrow. The engine's own copy is not used, as it
// works on a running container's files with the rights of the host's root.
func (e *Engine) Lend(ctx context.Context, id, socket string, loan wire.Loan) error {
	if !e.mayShareFiles() {
		return errors.ErrUnsupported
	}
	sandbox, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return err
	}
	guest := slices.IndexFunc(sandbox.Mounts, func(m container.MountPoint) bool { return m.Destination == wire.GuestPath })
	if guest < 0 {
		return errors.New("the container has no guest")
	}
	_, err = e.runOnce(ctx, &container.Config{
		Image: sandbox.Image, User: "0:0", WorkingDir: "/", Entrypoint: []string{wire.GuestPath, wire.LendMode, socket, loan.Identity},
	}, &container.HostConfig{
		NetworkMode: container.NetworkMode("container:" + sandbox.ID),
		CapDrop:     []string{"ALL"}, CapAdd: []string{"DAC_OVERRIDE"}, SecurityOpt: []string{NoSELinuxLabel, NoNewPrivileges},
		Mounts: []mount.Mount{
			readOnlyBind(sandbox.Mounts[guest].Source, wire.GuestPath),
			readOnlyBind(loan.Source, wire.LentPath),
		},
	})
	return err
}
