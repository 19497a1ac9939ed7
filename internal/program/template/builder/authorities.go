package builder

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/agentbox-cli/agentbox/internal/engine"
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
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	add := func(name string, data []byte) error {
		headerErr := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data))})
		_, err := archive.Write(data)
		return errors.Join(headerErr, err)
	}
	build.Context, build.Dockerfile, build.Network = &packed, "Dockerfile", "host"
	recipe := fmt.Appendf(nil, "FROM %s\n%s", from, cabundle.Instructions(file))
	if err := errors.Join(add(build.Dockerfile, recipe), add(file, authorities), archive.Close()); err != nil {
		return err
	}
	return b.Engine.Build(ctx, build, log)
}
