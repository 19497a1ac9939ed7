// Package builder makes, pushes and removes the images of templates.
package builder

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/program/baseimage"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/program/template/source"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const repository = "agentbox-template"

// Builder works on one user's templates. Streams show its progress.
type Builder struct {
	template.Store
	Engine  *engine.Engine
	Streams ui.Streams
}

// Options are the choices of one build.
type Options struct {
	Platform             string
	NoCache, WithSecrets bool
}

// Build builds a template, which replaces one of the same name only if it succeeds.
func (b Builder) Build(ctx context.Context, s source.Source, options Options) (template.Built, error) {
	built := template.Built{Manifest: s.Manifest, Image: b.tag(s.Manifest.Name), Source: s.Origin}
	b.tellUnused(s)
	from, err := b.baseImage(ctx, s.Manifest.Base)
	if err != nil {
		return built, err
	}
	isSecret, err := source.Secrets(s.Dir, b.State)
	if err != nil {
		return built, err
	}
	authorities, stepsFrom := authoritiesFor(s), from
	if len(authorities) > 0 {
		stepsFrom = built.Image + "-base"
		defer func() { _ = b.Engine.Untag(context.WithoutCancel(ctx), stepsFrom) }() // the template keeps its layers
	}
	var withheld []string
	pack := func(out io.Writer) error {
		withheld = nil
		return s.Pack(out, s.Recipe(stepsFrom), func(name string) bool {
			hide := !options.WithSecrets && isSecret(name)
			if hide {
				withheld = append(withheld, name)
			}
			return hide
		})
	}
	work := image.Work{Title: "building the template " + built.Name, Advice: "check the template, and this machine's connection"}
	err = work.Show(ctx, b.Streams, func(log io.Writer) error {
		if len(authorities) > 0 {
			if err := b.addAuthorities(ctx, from, authorities, engine.Build{Tag: stepsFrom, Platform: options.Platform}, log); err != nil {
				return err
			}
		}
		return b.Engine.Build(ctx, engine.Build{
			Tag: built.Image, Context: pack, Dockerfile: source.RecipeInContext, Platform: options.Platform, Network: "host",
			Args: image.ProxyArgs(), Labels: map[string]string{template.Label: string(s.Manifest.Encode())}, NoCache: options.NoCache,
		}, log)
	})
	if len(withheld) > 0 {
		b.Streams.Notice("the build did not get these secret files: %s; --with-secret-files includes them", ui.OneLine(strings.Join(withheld, ", ")))
	}
	if err != nil {
		return built, failure(ctx, provider.CodeBuild, err, work)
	}
	built.Time = time.Now().Truncate(time.Second)
	return built, errors.Join(b.Put(built), image.Ledger(b.State).NoteBuilt(ctx, b.Engine, built.Image))
}

// tag keeps apart the templates of users who share an engine.
func (b Builder) tag(name string) string {
	owner := sha256.Sum256([]byte(b.State))
	return fmt.Sprintf("%s:%s-%x", repository, name, owner[:6])
}

func (b Builder) tellUnused(s source.Source) {
	if len(s.Ignored) > 0 {
		b.Streams.Notice("%s: ignoring the unknown keys %s", template.FileName, ui.OneLine(strings.Join(s.Ignored, ", ")))
	}
	if steps, _ := s.Manifest.Build.Instructions(); s.Dockerfile != nil && len(steps) > 0 {
		b.Streams.Notice("using the Dockerfile, not the steps in %s; --build steps uses those", template.FileName)
	}
}

func (b Builder) baseImage(ctx context.Context, name template.Image) (string, error) {
	if name != provider.DefaultTemplate {
		return string(name), nil
	}
	base, err := baseimage.Load(ctx, b.State)
	if err != nil {
		return "", err
	}
	return base.Ensure(ctx, b.Engine, b.Streams)
}

// Push sends a template's image to a registry, under the name target.
func (b Builder) Push(ctx context.Context, built template.Built, target string) error {
	work := image.Work{Title: "pushing " + ui.OneLine(target), Advice: "check the name, and `docker login` to its registry"}
	if err := work.Show(ctx, b.Streams, func(log io.Writer) error { return b.Engine.Push(ctx, built.Image, target, log) }); err != nil {
		return failure(ctx, provider.CodePush, err, work)
	}
	return nil
}

// Delete forgets a template, and removes its image unless a sandbox still runs on it.
func (b Builder) Delete(ctx context.Context, built template.Built) error {
	if err := b.Engine.Untag(ctx, built.Image); err != nil {
		return err
	}
	return b.Remove(built)
}

// failure keeps the log whole, whatever is in it.
func failure(ctx context.Context, code provider.Code, err error, work image.Work) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &provider.Error{Code: code, Message: strings.TrimSpace(strings.TrimSuffix(err.Error(), work.Advice)), Suggestion: work.Advice, Cause: err}
}
