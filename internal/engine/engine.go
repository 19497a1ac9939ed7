// Package engine is the only package that talks to Docker, through its API
// client and the Compose library.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/flags"
	"github.com/docker/compose/v2/pkg/progress"
	"github.com/docker/docker/client"
	"github.com/sirupsen/logrus"
	"github.com/spf13/pflag"
)

// Engine is a connection to Docker, or to something that speaks its API.
type Engine struct {
	cli  *command.DockerCli
	api  client.APIClient
	host string
	// ssh is nil unless the host is an ssh:// one.
	ssh *sshDialer
}

// Target names an engine as the docker command's --host and --context do. Both may be empty.
type Target struct{ Host, Context string }

// Connect reaches the engine that the docker command would, contexts included.
func Connect(ctx context.Context) (*Engine, error) { return Target{}.Connect(ctx) }

// Connect reaches the target.
func (t Target) Connect(ctx context.Context) (*Engine, error) {
	e, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	// Compose logs advice that is meant for its own command line.
	logrus.SetOutput(io.Discard)
	progress.Mode = progress.ModeQuiet

	ping, err := e.api.Ping(ctx)
	if err == nil {
		e.api.NegotiateAPIVersionPing(ping)
		err = e.adaptToPodman(ctx)
	}
	if err != nil {
		_ = e.Close()
		return nil, cmp.Or(e.ssh.explain(e.host), unreachable(e.host, err))
	}
	return e, command.WithAPIClient(e.api)(e.cli)
}

// Pinned names the same engine in a way that no variable and no `docker context use` changes.
func (t Target) Pinned() (Target, error) {
	e, err := t.open(context.Background())
	if err != nil {
		return t, err
	}
	if name := e.cli.CurrentContext(); name != command.DefaultContextName {
		return Target{Context: name}, nil
	}
	return Target{Host: e.host}, nil
}

// open makes the client, and sends nothing.
func (t Target) open(ctx context.Context) (*Engine, error) {
	cli, err := command.NewDockerCli(command.WithBaseContext(ctx), command.WithCombinedStreams(io.Discard))
	if err != nil {
		return nil, err
	}
	e := &Engine{cli: cli}
	if err := e.choose(t); err != nil {
		return nil, fmt.Errorf("cannot tell which Docker engine to use: %w; check DOCKER_HOST and `docker context ls`", err)
	}
	return e, nil
}

func (e *Engine) choose(target Target) error {
	options := flags.NewClientOptions()
	// The flags' defaults are what reads DOCKER_TLS_VERIFY and DOCKER_CERT_PATH.
	defaults := pflag.NewFlagSet("docker", pflag.ContinueOnError)
	options.InstallFlags(defaults)
	options.SetDefaultOptions(defaults)
	if options.Context = target.Context; target.Host != "" {
		options.Hosts = []string{target.Host}
	}
	if err := e.cli.Initialize(options); err != nil {
		return err
	}
	chosen, err := e.cli.ContextStore().GetMetadata(e.cli.CurrentContext())
	if err != nil {
		return err
	}
	endpoint, err := docker.EndpointFromContext(chosen)
	if err != nil {
		return err
	}
	if e.host = endpoint.Host; !strings.HasPrefix(e.host, "ssh://") {
		e.api, err = command.NewAPIClientFromFlags(options, e.cli.ConfigFile())
	} else if e.ssh, err = newSSHDialer(e.host); err == nil {
		e.api, err = e.ssh.client()
	}
	return err
}

// Endpoint tells one engine from another.
func (e *Engine) Endpoint() string { return e.host }

// MayShareFiles is false where a path would name another machine's file.
func (e *Engine) MayShareFiles() bool { return strings.HasPrefix(e.host, "unix://") }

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

// Lost returns an error if the engine no longer answers.
func (e *Engine) Lost() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if _, err := e.api.Ping(ctx); err == nil || ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("the Docker engine at %s has stopped or crashed; start it again", e.host)
}

// Close releases the connection.
func (e *Engine) Close() error { return e.api.Close() }
