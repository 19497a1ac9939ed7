package engine

import (
	"context"
	"io"
	"sync"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/registry"
)

// Build describes one image to build.
type Build struct {
	Tag string
	// Context writes a tar archive that holds Dockerfile. It may be called again.
	Context    func(io.Writer) error
	Dockerfile string
	Target     string
	Platform   string
	Network    string
	ExtraHosts []string
	Args       map[string]*string
	Labels     map[string]string
	NoCache    bool
	Pull       bool
}

// Build builds an image and writes the builder's output to log.
//
// It calls the engine itself: Compose prints its progress to the process's
// stdout, and may pick a builder that cannot see the engine's images.
func (e *Engine) Build(ctx context.Context, b Build, log io.Writer) error {
	raced := func(err error) bool { return isPodman(e.api) && lostAnImage(err) }
	_, err := repeatWhile(raced, func() (any, error) { return nil, e.build(ctx, b, log) })
	return err
}

func (e *Engine) build(ctx context.Context, b Build, log io.Writer) error {
	config := e.cli.ConfigFile()
	logins := map[string]registry.AuthConfig{}
	stored, _ := config.GetAllCredentials() // a broken credential helper must not stop a build from public images
	for server, login := range stored {
		logins[server] = registry.AuthConfig(login)
	}
	archive, writer := io.Pipe()
	var packing sync.WaitGroup
	packing.Go(func() { _ = writer.CloseWithError(b.Context(writer)) })
	defer packing.Wait()
	defer archive.Close()
	response, err := e.api.ImageBuild(ctx, archive, build.ImageBuildOptions{
		Tags:        []string{b.Tag},
		Dockerfile:  b.Dockerfile,
		Target:      b.Target,
		Platform:    b.Platform,
		NetworkMode: b.Network,
		ExtraHosts:  b.ExtraHosts,
		BuildArgs:   config.ParseProxyConfig(e.api.DaemonHost(), b.Args),
		Labels:      b.Labels,
		NoCache:     b.NoCache,
		PullParent:  b.Pull,
		AuthConfigs: logins,
		Remove:      true,
		ForceRemove: true,
	})
	if err != nil {
		return err
	}
	return showMessages(response.Body, log)
}
