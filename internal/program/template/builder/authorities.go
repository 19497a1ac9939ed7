package builder

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/program/template/source"
)

// authoritiesFor returns the host's extra authorities, if a template's steps may download through a company's proxy.
func authoritiesFor(s source.Source) []byte {
	if b := s.Manifest.Build; s.Dockerfile != nil || len(b.Pip)+len(b.NPM)+len(b.Run) == 0 {
		return nil
	}
	return cabundle.Host()
}

// addAuthorities builds from plus authorities. It is a build of its own, so that no COPY of the template sees their file.
func (b Builder) addAuthorities(ctx context.Context, from string, authorities []byte, build engine.Build, log io.Writer) error {
	const file = "authorities.crt"
	build.Dockerfile, build.Network = "Dockerfile", "host"
	recipe := fmt.Appendf(nil, "FROM %s\n%s", from, cabundle.Instructions(file))
	build.Context = func(out io.Writer) error {
		archive := tar.NewWriter(out)
		return errors.Join(tarball.AddFile(archive, build.Dockerfile, recipe), tarball.AddFile(archive, file, authorities), archive.Close())
	}
	return b.Engine.Build(ctx, build, log)
}
