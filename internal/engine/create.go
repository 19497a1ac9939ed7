package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	dockertypes "github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/agentbox-cli/agentbox/internal/engine/headstart"
)

// Create has Compose turn one service into a new container, with its volumes,
// and returns the container's id. It touches no container but the one created ahead.
func (e *Engine) Create(ctx context.Context, project *types.Project, serviceName string, ahead *headstart.Attempt, hostPaths []string) (string, error) {
	alone, err := project.WithSelectedServices([]string{serviceName}, types.IgnoreDependencies)
	if err != nil {
		return "", err
	}
	alone = alone.WithoutUnnecessaryResources()
	service := alone.Services[serviceName]
	service.CustomLabels = composeLabels(project, serviceName, "True")
	alone.Services[serviceName] = service

	creator := &sandboxCreator{APIClient: e.api, ahead: ahead, hostPaths: hostPaths}
	err = e.compose(creator).Create(ctx, alone, api.CreateOptions{IgnoreOrphans: true, QuietPull: true})
	if err == nil && creator.id == "" {
		err = fmt.Errorf("service %s makes no container", serviceName)
	}
	if err != nil && creator.id != "" {
		err = errors.Join(err, e.Remove(context.WithoutCancel(ctx), creator.id))
	}
	if lacksSource(err) {
		return "", fmt.Errorf("the Docker engine does not see this machine's files (%w); share the folder with its virtual machine, or use a local engine", err)
	}
	if err != nil {
		return "", fmt.Errorf("cannot create the sandbox: %w", err)
	}
	return creator.id, nil
}

// compose never agrees to delete a volume whose config changed.
func (e *Engine) compose(through client.APIClient) api.Compose {
	keepVolumes := compose.WithPrompt(func(string, bool) (bool, error) { return false, nil })
	return compose.NewComposeService(sandboxCLI{e.cli, through}, keepVolumes)
}

// sandboxCLI gives Compose the wrapped client, and a Docker config without
// proxy settings, which it would copy into the container, passwords included.
type sandboxCLI struct {
	command.Cli
	client client.APIClient
}

func (c sandboxCLI) Client() client.APIClient { return c.client }

func (c sandboxCLI) ConfigFile() *configfile.ConfigFile {
	config := *c.Cli.ConfigFile()
	config.Proxies = nil
	return &config
}

// sandboxCreator forces what a sandbox needs onto the container that Compose
// asks for, and spares the engine the questions whose answers are known.
type sandboxCreator struct {
	client.APIClient
	ahead     *headstart.Attempt
	hostPaths []string
	volumes   []string
	id        string
}

// ContainerList hides live sandboxes, which Compose would replace to converge on one.
func (*sandboxCreator) ContainerList(context.Context, container.ListOptions) ([]container.Summary, error) {
	return nil, nil
}

// ServerVersion is only read for the API version, and makes the engine run three programs.
func (c *sandboxCreator) ServerVersion(context.Context) (dockertypes.Version, error) {
	return dockertypes.Version{APIVersion: c.ClientVersion()}, nil
}

func (c *sandboxCreator) ContainerCreate(ctx context.Context, config *container.Config, host *container.HostConfig,
	networks *network.NetworkingConfig, platform *ocispec.Platform, name string,
) (container.CreateResponse, error) {
	forGuest(config, host)
	if id, claimed := c.claim(config, host, config.NetworkDisabled && platform == nil); claimed {
		c.id = id
		return container.CreateResponse{ID: id}, nil
	}
	// Once asked, the engine creates the container whether or not anyone waits for its id.
	created, err := c.APIClient.ContainerCreate(context.WithoutCancel(ctx), config, host, networks, platform, name)
	c.id = created.ID
	return created, err
}

// forGuest makes a container's stdin and stdout fit to be the channel, and has it removed when the guest ends.
func forGuest(config *container.Config, host *container.HostConfig) {
	config.OpenStdin, config.StdinOnce, config.AttachStdin, config.Tty = true, true, true, false
	config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	host.AutoRemove = true
	host.RestartPolicy = container.RestartPolicy{}
	host.Init = new(false)
	host.LogConfig = container.LogConfig{Type: "none"}
	config.NetworkDisabled = host.NetworkMode.IsNone()
}

// ContainerInspect is only read for the id of the container just created.
func (*sandboxCreator) ContainerInspect(_ context.Context, id string) (container.InspectResponse, error) {
	return container.InspectResponse{
		ContainerJSONBase: &container.ContainerJSONBase{ID: id, Name: "/" + id},
		Config:            &container.Config{},
		NetworkSettings:   &container.NetworkSettings{},
	}, nil
}
