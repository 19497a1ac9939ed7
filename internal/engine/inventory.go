package engine

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
)

// Object is a volume or a network.
type Object struct {
	Name   string
	Labels map[string]string
}

// Container is any container on the engine.
type Container struct {
	Object
	ID, ImageID  string
	NeverStarted bool
	// Sources are the host's paths that it mounts.
	Sources []string
	// Creator is the process that made it, if it is a throwaway container of this user's.
	Creator int
}

// Image is any image on the engine, apart from the steps of a build.
type Image struct {
	ID   string
	Tags []string
}

// Inventory has all of an engine's containers and images, and the volumes and networks of anyone's projects.
type Inventory struct {
	Containers        []Container
	Images            []Image
	Volumes, Networks []Object
	// GuestVolumes are those that this user made.
	GuestVolumes []string
}

// Inventory lists what the engine holds.
func (e *Engine) Inventory(ctx context.Context) (found Inventory, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot list what the engine holds: %w", err)
		}
	}()
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true})
	if err != nil {
		return found, err
	}
	for _, listed := range containers {
		found.Containers = append(found.Containers, describeContainer(listed))
	}
	ofProjects := filters.NewArgs(filters.Arg("label", LabelProject))
	volumes, err := e.api.VolumeList(ctx, volume.ListOptions{})
	if err != nil {
		return found, err
	}
	for _, listed := range volumes.Volumes {
		if listed.Labels[LabelProject] != "" {
			found.Volumes = append(found.Volumes, Object{listed.Name, listed.Labels})
		} else if listed.Labels[LabelRole] == roleGuest && listed.Labels[labelOwner] == owner() {
			found.GuestVolumes = append(found.GuestVolumes, listed.Name)
		}
	}
	networks, err := e.api.NetworkList(ctx, network.ListOptions{Filters: ofProjects})
	if err != nil {
		return found, err
	}
	for _, listed := range networks {
		found.Networks = append(found.Networks, Object{listed.Name, listed.Labels})
	}
	images, err := e.api.ImageList(ctx, image.ListOptions{})
	for _, listed := range images {
		described := Image{ID: bareID(listed.ID)}
		for _, tag := range listed.RepoTags {
			if tag != "<none>:<none>" { // Podman qualifies a name that has no registry
				described.Tags = append(described.Tags, strings.TrimPrefix(strings.TrimPrefix(tag, "docker.io/library/"), "localhost/"))
			}
		}
		found.Images = append(found.Images, described)
	}
	return found, err
}

func describeContainer(listed container.Summary) Container {
	c := Container{Object: Object{listed.ID, listed.Labels}, ID: listed.ID, ImageID: bareID(listed.ImageID), NeverStarted: listed.State == container.StateCreated}
	if len(listed.Names) > 0 {
		c.Name = strings.TrimPrefix(listed.Names[0], "/")
	}
	for _, mounted := range listed.Mounts {
		c.Sources = append(c.Sources, mounted.Source)
	}
	if listed.Labels[labelOwner] == owner() {
		c.Creator, _ = strconv.Atoi(listed.Labels[labelCreator])
	}
	return c
}

// RemoveNetwork deletes a network that no container uses.
func (e *Engine) RemoveNetwork(ctx context.Context, name string) error {
	if err := e.api.NetworkRemove(ctx, name); err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("cannot remove network %s: %w", name, err)
	}
	return nil
}
