package engine

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/command"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/jsonmessage"
)

// ImageFacts is what an image says of itself.
type ImageFacts struct {
	ID string
	// WorkDir is the folder that its commands start in, if it names one.
	WorkDir string
	Labels  map[string]string
	env     []string
}

// Sets reports whether the image gives a variable a value.
func (i ImageFacts) Sets(variable string) bool {
	return slices.ContainsFunc(i.env, func(entry string) bool { return strings.HasPrefix(entry, variable+"=") })
}

// FindImage describes an image, if the engine has it.
func (e *Engine) FindImage(ctx context.Context, name string) (found ImageFacts, exists bool, err error) {
	inspected, err := e.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return found, false, nil
	}
	if found.ID = inspected.ID; inspected.Config != nil {
		found.WorkDir, found.Labels, found.env = inspected.Config.WorkingDir, inspected.Config.Labels, inspected.Config.Env
	}
	return found, err == nil, err
}

// Push sends an image to a registry under the name target, with the user's login.
func (e *Engine) Push(ctx context.Context, name, target string, log io.Writer) error {
	named, err := reference.ParseNormalizedNamed(target)
	if err != nil {
		return err
	}
	target = reference.TagNameOnly(named).String()
	login, err := command.RetrieveAuthTokenFromImage(e.cli.ConfigFile(), target)
	if err != nil {
		return fmt.Errorf("cannot look up the login for %s: %w", target, err)
	}
	if err := e.Tag(ctx, name, target); err != nil {
		return err
	}
	body, err := e.api.ImagePush(ctx, target, image.PushOptions{RegistryAuth: login})
	if err != nil {
		return err
	}
	defer body.Close()
	return jsonmessage.DisplayJSONMessagesStream(body, log, 0, false, nil)
}

// Tag gives an image one more name.
func (e *Engine) Tag(ctx context.Context, name, tag string) error {
	return e.api.ImageTag(ctx, name, tag)
}

// Untag removes a name, and with the last one the image, unless a container uses it.
func (e *Engine) Untag(ctx context.Context, tag string) error {
	// With force, Podman would remove those containers too.
	_, err := e.api.ImageRemove(ctx, tag, image.RemoveOptions{Force: !isPodman(e.api), PruneChildren: true})
	if isPodman(e.api) && errdefs.IsConflict(err) {
		err = e.callLibpod(ctx, http.MethodPost, "/images/"+tag+"/untag")
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("cannot remove the image %s: %w; end the sandboxes that use it", tag, err)
	}
	return nil
}
