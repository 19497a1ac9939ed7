package engine

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// podmanClient has Podman make the container that Docker would.
type podmanClient struct{ client.APIClient }

func isPodman(api client.APIClient) bool {
	_, is := api.(podmanClient)
	return is
}

func (e *Engine) adaptToPodman(ctx context.Context) error {
	pong, _, err := e.get(ctx, "/_ping")
	if pong.Get("Libpod-Api-Version") != "" {
		e.api = podmanClient{e.api}
	}
	return err
}

// callLibpod uses Podman's own API, for what Docker's has no call.
func (e *Engine) callLibpod(ctx context.Context, method, path string) error {
	done, err := e.request(ctx, method, "/libpod"+path, http.Header{})
	if err != nil {
		return err
	}
	return done.Close()
}

func (c podmanClient) ContainerCreate(ctx context.Context, config *container.Config, host *container.HostConfig,
	networks *network.NetworkingConfig, platform *ocispec.Platform, name string,
) (container.CreateResponse, error) {
	if config.NetworkDisabled { // the guest answers DNS on port 53, and a dev server may want 80
		sysctls := map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"}
		maps.Copy(sysctls, host.Sysctls)
		host.Sysctls = sysctls
	}
	if err := c.checkRuntime(ctx, host.Runtime); err != nil {
		return container.CreateResponse{}, err
	}
	emptyTmpfs(host)
	keepHealthWords(config.Healthcheck)
	if err := spellMountsForPodman(host); err != nil {
		return container.CreateResponse{}, err
	}
	return repeatWhile(lostAnImage, func() (container.CreateResponse, error) {
		return c.APIClient.ContainerCreate(ctx, config, host, networks, platform, name)
	})
}

// checkRuntime refuses what Podman would ignore, leaving the user with less isolation than they asked for.
func (c podmanClient) checkRuntime(ctx context.Context, runtime string) error {
	if runtime == "" {
		return nil
	}
	info, err := c.Info(ctx)
	if err == nil && info.DefaultRuntime != runtime {
		err = fmt.Errorf("this engine, Podman, runs every container with %s, and not %s; set `runtime` under [engine] in its containers.conf, and restart its service", info.DefaultRuntime, runtime)
	}
	return err
}

// spellMountsForPodman keeps file names from being read as options: Podman joins a mount's
// fields with commas, unquoted, and parses that. Its older form of a mount minds only colons.
func spellMountsForPodman(host *container.HostConfig) error {
	misread := func(m mount.Mount) bool { return strings.ContainsAny(m.Source+m.Target, ",\"=\r\n") }
	for _, m := range host.Mounts {
		if !misread(m) {
			continue
		}
		if m.Source == "" || strings.Contains(m.Source+m.Target, ":") {
			return fmt.Errorf("this engine, Podman, cannot mount %q; rename it, leaving out commas, quotes and equals signs", m.Target)
		}
		host.Binds = append(host.Binds, m.Source+":"+m.Target+":"+access(m.ReadOnly))
	}
	host.Mounts = slices.DeleteFunc(slices.Clone(host.Mounts), misread)
	return nil
}
