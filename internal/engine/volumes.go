package engine

import (
	"context"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
)

// Volume is one of a project's volumes.
type Volume struct {
	Name string
	// Role is RoleMask or RoleCache, or empty for a volume that the user declared.
	Role string
}

// Volumes lists the volumes that were created for a project.
func (e *Engine) Volumes(ctx context.Context, projectID string) ([]Volume, error) {
	list, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: filters.NewArgs(filters.Arg("label", LabelProject+"="+projectID))})
	if err != nil {
		return nil, fmt.Errorf("cannot list the project's volumes: %w", err)
	}
	volumes := make([]Volume, len(list.Volumes))
	for i, found := range list.Volumes {
		volumes[i] = Volume{Name: found.Name, Role: found.Labels[LabelRole]}
	}
	return volumes, nil
}

// RemoveVolume deletes a volume that no container uses.
func (e *Engine) RemoveVolume(ctx context.Context, name string) error {
	if err := e.api.VolumeRemove(ctx, name, false); err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("cannot remove volume %s: %w", name, err)
	}
	return nil
}
