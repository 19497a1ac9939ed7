package engine

import (
	"context"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
)

// lacksSource recognises Docker's and Podman's words for a mount of a path that the engine does not have.
func lacksSource(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "bind source path does not exist") || strings.Contains(err.Error(), "making volume mountpoint") ||
		strings.Contains(err.Error(), "statfs ") && strings.Contains(err.Error(), "no such file or directory"))
}

// Sees reports whether a container finds name in the host's folder dir. The image needs a shell.
func (e *Engine) Sees(ctx context.Context, image, dir, name string) (bool, error) {
	config := &container.Config{
		Image: image, User: "0:0", WorkingDir: "/", Entrypoint: []string{"/bin/sh", "-c", `[ ! -e "/shared/$0" ] || echo seen`, name},
	}
	seen, err := e.runOnce(ctx, config, &container.HostConfig{
		CapDrop: []string{"ALL"}, CapAdd: []string{"DAC_OVERRIDE"}, SecurityOpt: []string{NoSELinuxLabel, NoNewPrivileges},
		Mounts: []mount.Mount{readOnlyBind(dir, "/shared")},
	})
	if lacksSource(err) {
		return false, nil
	}
	return len(seen) > 0, err
}
