package docker

import (
	"context"
	"fmt"
	"io"

	"github.com/agentbox-cli/agentbox/internal/baseimage"
	"github.com/agentbox-cli/agentbox/internal/provider"
)

// template is what a sandbox starts from.
type template struct {
	image   string
	env     map[string]string
	workDir string
}

// resolve builds base, or takes any other name for an image, which it pulls unless the engine has it.
func (b backend) resolve(ctx context.Context, name string, base baseimage.Base) (t template, err error) {
	if name == provider.DefaultTemplate {
		t.env = base.Env
		t.image, err = base.Ensure(ctx, b.engine, b.streams)
		return t, err
	}
	exists, err := b.engine.HasImage(ctx, name)
	if err == nil && !exists {
		b.streams.Notice("pulling the image %s; later sandboxes reuse it", name)
		err = b.engine.Pull(ctx, name, "", io.Discard)
	}
	if err != nil {
		return t, &provider.Error{
			Code: provider.CodeNoTemplate, Message: fmt.Sprintf("cannot get the image %q: %v", name, err),
			Suggestion: "use base or the name of an image, and `docker login` for a private one", Cause: err,
		}
	}
	t.image = name
	t.workDir, err = b.engine.WorkDirOf(ctx, name)
	return t, err
}
