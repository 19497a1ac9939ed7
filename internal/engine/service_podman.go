package engine

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
)

// ContainerExecCreate prepares for ContainerExecStart.
func (c podmanClient) ContainerExecCreate(ctx context.Context, id string, options container.ExecOptions) (container.ExecCreateResponse, error) {
	options.AttachStdout, options.AttachStderr = true, true
	return c.APIClient.ContainerExecCreate(ctx, id, options)
}

// ContainerExecStart waits for a service's hook. Podman takes five minutes to notice the end of a detached command.
func (c podmanClient) ContainerExecStart(ctx context.Context, id string, _ container.ExecStartOptions) error {
	attached, err := c.ContainerExecAttach(ctx, id, container.ExecAttachOptions{})
	if err != nil {
		return err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	_, err = io.Copy(io.Discard, attached.Reader)
	return err
}

// emptyTmpfs keeps Podman from filling a tmpfs with the files that it is there to hide. Only the older form of a mount can say so.
func emptyTmpfs(host *container.HostConfig) {
	tmpfs := map[string]string{}
	maps.Copy(tmpfs, host.Tmpfs)
	host.Mounts = slices.DeleteFunc(slices.Clone(host.Mounts), func(m mount.Mount) bool {
		if m.Type != mount.TypeTmpfs {
			return false
		}
		options := access(m.ReadOnly)
		if m.TmpfsOptions != nil && m.TmpfsOptions.SizeBytes != 0 {
			options += fmt.Sprintf(",size=%d", m.TmpfsOptions.SizeBytes)
		}
		if m.TmpfsOptions != nil && m.TmpfsOptions.Mode != 0 {
			options += fmt.Sprintf(",mode=%o", m.TmpfsOptions.Mode)
		}
		tmpfs[m.Target] = options
		return true
	})
	for target, options := range tmpfs {
		if !strings.Contains(options, "tmpcopyup") {
			tmpfs[target] = strings.TrimPrefix(options+",notmpcopyup", ",")
		}
	}
	host.Tmpfs = tmpfs
}

// keepHealthWords has a shell run a health check that Podman would split at every space.
func keepHealthWords(check *container.HealthConfig) {
	split := func(word string) bool { return word == "" || strings.ContainsFunc(word, unicode.IsSpace) }
	if check != nil && len(check.Test) > 1 && check.Test[0] == "CMD" && slices.ContainsFunc(check.Test, split) {
		check.Test = []string{"CMD-SHELL", shellwords.Join(check.Test[1:]...)}
	}
}
