package engine

import (
	"context"
	"fmt"
	"io"

	"github.com/distribution/reference"
	"github.com/docker/cli/cli/command"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/jsonmessage"
)

// Pull fetches an image with the user's login, and writes the engine's output to log.
func (e *Engine) Pull(ctx context.Context, name, platform string, log io.Writer) error {
	return e.transfer(name, log, func(login string) (io.ReadCloser, error) {
		return e.api.ImagePull(ctx, name, image.PullOptions{RegistryAuth: login, Platform: platform})
	})
}

// Push sends an image to a registry under the name target, with the user's login.
func (e *Engine) Push(ctx context.Context, name, target string, log io.Writer) error {
	named, err := reference.ParseNormalizedNamed(target)
	if err != nil {
		return err
	}
	target = reference.TagNameOnly(named).String()
	return e.transfer(target, log, func(login string) (io.ReadCloser, error) {
		if err := e.Tag(ctx, name, target); err != nil {
			return nil, err
		}
		return e.api.ImagePush(ctx, target, image.PushOptions{RegistryAuth: login})
	})
}

func (e *Engine) transfer(name string, log io.Writer, begin func(login string) (io.ReadCloser, error)) error {
	login, err := command.RetrieveAuthTokenFromImage(e.cli.ConfigFile(), name)
	if err != nil {
		return fmt.Errorf("cannot look up the login for %s: %w", name, err)
	}
	messages, err := begin(login)
	if err != nil {
		return err
	}
	return showMessages(messages, log)
}

// showMessages copies the engine's account of long work to log, and returns the failure that it ends with.
func showMessages(messages io.ReadCloser, log io.Writer) error {
	defer messages.Close()
	return jsonmessage.DisplayJSONMessagesStream(messages, log, 0, false, nil)
}
