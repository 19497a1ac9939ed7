package docker

import (
	"context"
	"fmt"
	"io"
	"maps"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/program/baseimage"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// origin is what a sandbox starts from.
type origin struct {
	image    string
	env      map[string]string
	workDir  string
	manifest template.Manifest
}

// resolve builds base, and takes any other name for one of the user's templates, or else for an image.
func (b backend) resolve(ctx context.Context, name string, base baseimage.Base) (from origin, err error) {
	if name == provider.DefaultTemplate {
		from.env = base.Env
		from.image, err = base.Ensure(ctx, b.engine, b.streams)
		return from, err
	}
	image, err := b.findImage(ctx, name)
	if err != nil {
		return from, err
	}
	// By its id, since what is cached about an image must not outlive a rebuild.
	from = origin{image: image.ID, workDir: image.WorkDir, env: map[string]string{}}
	if label := image.Labels[template.Label]; label != "" {
		from.manifest, err = template.Decode([]byte(label))
	}
	if from.manifest.Base == provider.DefaultTemplate {
		maps.Copy(from.env, base.Env)
		maps.DeleteFunc(from.env, func(name, _ string) bool { return image.Sets(name) })
	}
	for name, value := range from.manifest.Env {
		from.env[name] = string(value)
	}
	return from, err
}

// findImage pulls an image that the engine lacks, unless it is a template's.
func (b backend) findImage(ctx context.Context, name string) (engine.ImageFacts, error) {
	built, isBuilt, err := template.Store{State: b.state}.Find(name)
	if err != nil {
		return engine.ImageFacts{}, err
	} else if isBuilt {
		name = built.Image
	}
	image, exists, err := b.engine.FindImage(ctx, name)
	switch {
	case exists:
		return image, nil
	case err == nil && isBuilt:
		return image, &provider.Error{
			Code: provider.CodeNoTemplate, Message: "the engine no longer has the image of template " + built.Name,
			Suggestion: "build or install it again from " + ui.OneLine(built.Source),
		}
	case err == nil:
		b.streams.Notice("pulling the image %s; later sandboxes reuse it", name)
		if err = b.engine.Pull(ctx, name, "", io.Discard); err == nil {
			image, _, err = b.engine.FindImage(ctx, name)
		}
	}
	if err != nil {
		return image, &provider.Error{
			Code: provider.CodeNoTemplate, Message: fmt.Sprintf("cannot get the image %q: %v", name, err),
			Suggestion: "use a name from `agentbox template list` or that of an image, and `docker login` for a private one", Cause: err,
		}
	}
	return image, nil
}
