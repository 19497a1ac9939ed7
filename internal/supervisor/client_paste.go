package supervisor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/client/hostimage"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// pastedImages is in the container, so the images end with it.
	pastedImages = "/tmp/agentbox-images"
	// pastePatience bounds how long the keys after a paste wait for it.
	pastePatience = 10 * time.Second
)

// paste copies in the images that the user pasted, and returns their paths inside.
// Only the CLI can call it, for what it saw the user do: the guest has no such call.
func (c *client) paste(request wire.Paste) (string, error) {
	if !c.isRunning() {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, pastePatience)
	defer cancel()
	if len(request.Text) > 0 {
		return c.pasteFiles(ctx, string(request.Text))
	}
	// To a shell or an editor, Ctrl-V means something else.
	var toAgent bool
	if err := c.guest.Call(ctx, wire.OpAgentInFront, request.PID, &toAgent); err != nil || !toAgent {
		return "", err
	}
	image, err := hostimage.Clipboard(ctx, c.Project.Root, request.HostEnv)
	if errors.Is(err, hostimage.ErrNone) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return c.copyIn(ctx, image)
}

func (c *client) pasteFiles(ctx context.Context, text string) (string, error) {
	var paths []string
	copied := false
	for _, file := range hostimage.Dropped(text, c.host.User.Home) {
		image, err := hostimage.Read(c.Project.Root, file)
		if errors.Is(err, hostimage.ErrInProject) {
			paths = append(paths, hostimage.Escape(file))
			continue
		} else if errors.Is(err, hostimage.ErrNone) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		inside, err := c.copyIn(ctx, image)
		if err != nil {
			return "", err
		}
		// A sandbox may be able to put a path on the clipboard, so the user learns which files went in.
		c.tellAtEnd("your paste copied %s into the sandbox", ui.OneLine(file))
		paths, copied = append(paths, inside), true
	}
	if !copied {
		return "", nil
	}
	return strings.Join(paths, " "), nil
}

// tellAtEnd keeps a notice for the end of this client's session. One that views a detached session has none of its own.
func (c *client) tellAtEnd(format string, args ...any) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.visit != nil {
		c.visit.notify(format, args...)
	} else {
		c.notify(format, args...)
	}
}

func (c *client) copyIn(ctx context.Context, image hostimage.Image) (string, error) {
	inside := path.Join(pastedImages, strings.ToLower(rand.Text()[:6])+"-"+image.Name)
	if _, err := sandbox.GuestOver(c.guest).WriteFile(ctx, wire.FileRequest{Path: inside}, bytes.NewReader(image.Data)); err != nil {
		return "", fmt.Errorf("cannot copy the image into the sandbox: %w", err)
	}
	return inside, nil
}
