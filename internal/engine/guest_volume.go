package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"
)

// sentGuest is the file's name in its volume.
const sentGuest = "guest"

// GuestVolume names the volume for the guest at a path.
func GuestVolume(guest string) string { return "agentbox-guest-" + filepath.Base(guest) }

// withSentGuest calls create with the engine's own path of a copy of the guest. The copy is kept
// in a volume that is named by its version and CPU, so it is sent once.
func (e *Engine) withSentGuest(ctx context.Context, l Lasting, create func(source string) error) error {
	name := GuestVolume(l.Guest)
	kept, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: map[string]string{LabelRole: roleGuest, labelOwner: owner()}}) // or finds it
	if err != nil {
		return err
	}
	source := path.Join(kept.Mountpoint, sentGuest)
	if !isPodman(e.api) { // which would make a folder of a source that is missing
		if err := create(source); !lacksSource(err) {
			return err
		}
	}
	if err := e.sendGuest(ctx, l, name); err != nil {
		return fmt.Errorf("cannot send the guest program to the engine: %w", err)
	}
	return create(source)
}

// sendGuest copies the guest unless it is there, through a container that never starts, so nothing of the image runs.
func (e *Engine) sendGuest(ctx context.Context, l Lasting, volumeName string) error {
	archive, err := guestArchive(l.Guest)
	if err != nil {
		return err
	}
	// No image has files of its own there, with which an engine would fill the volume.
	target := "/" + rand.Text()
	carrier, err := e.api.ContainerCreate(context.WithoutCancel(ctx),
		&container.Config{Image: l.Image, Entrypoint: []string{target}, User: "0:0", NetworkDisabled: true, Labels: throwawayLabels()},
		&container.HostConfig{NetworkMode: "none", Mounts: []mount.Mount{{Type: mount.TypeVolume, Source: volumeName, Target: target}}}, nil, nil, "")
	if err != nil {
		return err
	}
	if _, err = e.api.ContainerStatPath(ctx, carrier.ID, path.Join(target, sentGuest)); err != nil {
		err = e.api.CopyToContainer(ctx, carrier.ID, target, archive, container.CopyToContainerOptions{})
	}
	return errors.Join(err, e.Remove(context.WithoutCancel(ctx), carrier.ID))
}

// guestArchive links the file to its name last, so that neither a broken transfer nor two at once leave half a program there.
func guestArchive(file string) (*bytes.Buffer, error) {
	program, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer, draft := tar.NewWriter(&archive), rand.Text()
	err = writer.WriteHeader(&tar.Header{Name: draft, Mode: 0o755, Size: int64(len(program))})
	if err == nil {
		_, err = writer.Write(program)
	}
	return &archive, errors.Join(err, writer.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: sentGuest, Linkname: draft, Mode: 0o755}), writer.Close())
}
