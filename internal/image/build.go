package image

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	dockerfileInContext = ".Dockerfile"
	lockRetry           = 200 * time.Millisecond
)

// Options say when to build, and where to show it.
type Options struct {
	// Rebuild builds an image that exists already. NoCache also runs every step again.
	Rebuild, NoCache bool
	Streams          ui.Streams
	State            state.Dir
	// Use records the image as needed, until another takes its place. An image built with none is never pruned.
	Use Use
}

// Ensure builds or pulls the image, unless the engine has it.
func (r Recipe) Ensure(ctx context.Context, e *engine.Engine, options Options) error {
	if err := options.Use.note(r); err != nil {
		return err
	}
	return r.ensure(ctx, e, options)
}

func (r Recipe) ensure(ctx context.Context, e *engine.Engine, options Options) error {
	needed := func() (bool, error) {
		exists, err := e.HasImage(ctx, r.Tag)
		return !exists || r.inputs != nil && (options.Rebuild || options.NoCache), err
	}
	if yes, err := needed(); err != nil || !yes {
		return err
	}
	if r.base != nil {
		if err := r.base.ensure(ctx, e, options); err != nil {
			return err
		}
	}
	if r.inputs == nil {
		return showing(ctx, options.Streams, "pulling the image "+r.Tag, func(log io.Writer) error { return e.Pull(ctx, r.Tag, r.platform, log) })
	}

	title := "building the sandbox's image"
	if r.service != "" {
		title = "building the image of service " + r.service
	}
	return showing(ctx, options.Streams, title, func(log io.Writer) error {
		// Projects that start together build their image once.
		lock, err := statefile.LockContext(ctx, options.State.Cache("builds", strings.TrimPrefix(r.Tag, Repository+":")), lockRetry)
		if err != nil {
			return err
		}
		defer lock.Close()
		if yes, err := needed(); err != nil || !yes {
			return err
		}
		if err := r.build(ctx, e, options.NoCache, log); err != nil || options.Use == "" {
			return err
		}
		return Ledger(options.State).NoteBuilt(ctx, e, r.Tag)
	})
}

func (r Recipe) build(ctx context.Context, e *engine.Engine, noCache bool, log io.Writer) error {
	in := r.inputs
	args := ProxyArgs()
	maps.Copy(args, in.Args)
	return e.Build(ctx, engine.Build{
		Tag:        r.Tag,
		Context:    in.archive,
		Dockerfile: dockerfileInContext,
		Target:     in.Target,
		Platform:   in.Platform,
		Network:    in.Network,
		ExtraHosts: in.ExtraHosts,
		Args:       args,
		Labels:     in.Labels,
		NoCache:    noCache,
		Pull:       in.Pull,
	}, log)
}

// ProxyArgs passes on the user's proxy. Docker keeps these arguments out of the image and its history.
func ProxyArgs() map[string]*string {
	either := func(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))) }
	args := map[string]*string{}
	for name, value := range map[string]string{
		"HTTPS_PROXY": either("HTTPS_PROXY"),
		"HTTP_PROXY":  cmp.Or(either("HTTP_PROXY"), either("HTTPS_PROXY")), // apt uses plain HTTP
		"NO_PROXY":    either("NO_PROXY"),
	} {
		if value == "" {
			continue
		}
		if name != "NO_PROXY" && !strings.Contains(value, "://") {
			value = "http://" + value
		}
		args[name], args[strings.ToLower(name)] = &value, &value
	}
	return args
}

// archive writes the build context. It has no dates or owners, so the layer cache serves every user.
func (in *inputs) archive(out io.Writer) error {
	files := maps.Clone(in.Context)
	files[dockerfileInContext] = project.File{Data: in.Dockerfile}
	dirs := map[string]bool{path.Clean(filesDir): true}
	for name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}

	archive := tar.NewWriter(out)
	var failures []error
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		failures = append(failures, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name].Data))}
		if files[name].Executable {
			header.Mode = 0o755
		}
		headerErr := archive.WriteHeader(header)
		_, err := archive.Write(files[name].Data)
		failures = append(failures, headerErr, err)
	}
	if err := errors.Join(append(failures, archive.Close())...); err != nil {
		return fmt.Errorf("cannot pack the build context: %w", err)
	}
	return nil
}
