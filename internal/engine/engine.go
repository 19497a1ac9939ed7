// Package engine is the only package that talks to Docker, through its API
// client and the Compose library.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"
	"github.com/docker/compose/v2/pkg/progress"
	"github.com/docker/docker/client"
	"github.com/sirupsen/logrus"
	"github.com/spf13/pflag"
)

// The labels on what agentbox creates.
const (
	LabelProject = "agentbox.project"
	LabelPath    = "agentbox.path"
	LabelRole    = "agentbox.role"
)

// Engine is a connection to Docker, or to something that speaks its API.
type Engine struct {
	cli *command.DockerCli
	api client.APIClient
}

// Connect reaches the engine that the docker command would, contexts included.
func Connect(ctx context.Context) (*Engine, error) {
	cli, err := command.NewDockerCli(command.WithBaseContext(ctx), command.WithCombinedStreams(io.Discard))
	if err != nil {
		return nil, err
	}
	options := flags.NewClientOptions()
	// The flags' defaults are what reads DOCKER_TLS_VERIFY and DOCKER_CERT_PATH.
	defaults := pflag.NewFlagSet("docker", pflag.ContinueOnError)
	options.InstallFlags(defaults)
	options.SetDefaultOptions(defaults)

	var api client.APIClient
	err = cli.Initialize(options)
	if err == nil {
		api, err = command.NewAPIClientFromFlags(options, cli.ConfigFile())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell which Docker engine to use: %w; check DOCKER_HOST and `docker context ls`", err)
	}
	// Compose logs advice that is meant for its own command line.
	logrus.SetOutput(io.Discard)
	progress.Mode = progress.ModeQuiet

	ping, err := api.Ping(ctx)
	if err != nil {
		return nil, unreachable(api.DaemonHost(), err)
	}
	api.NegotiateAPIVersionPing(ping)
	e := &Engine{cli: cli, api: api}
	if err := e.adaptToPodman(ctx); err != nil {
		return nil, unreachable(api.DaemonHost(), err)
	}
	return e, command.WithAPIClient(e.api)(cli)
}

func unreachable(host string, err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "permission denied"):
		return fmt.Errorf("permission denied on Docker's socket at %s; join the group that owns it (`sudo usermod -aG docker $USER`, then log in again), or use rootless Docker", host)
	case client.IsErrConnectionFailed(err) && strings.HasPrefix(host, "unix://"):
		return fmt.Errorf("no Docker engine answers at %s; start Docker, or point DOCKER_HOST or `docker context use` at a running one", host)
	}
	return fmt.Errorf("cannot reach the Docker engine at %s: %w; check that it is running", host, err)
}

// Close releases the connection.
func (e *Engine) Close() error { return e.api.Close() }
