package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/agentbox-cli/agentbox/internal/client/paste"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// paster is a sandbox that can be given the host's images.
type paster interface {
	Paste(context.Context, wire.Paste) (string, error)
}

// withImages turns the user's paste of an image into that of its copy's path. Piped input is never looked at.
func (s *session) withImages(input io.Reader) io.Reader {
	box, can := s.box.(paster)
	if !can || !s.terminal.typed {
		return input
	}
	return paste.Filter(input, func(text []byte) string {
		paths, err := box.Paste(s.ctx, wire.Paste{PID: s.process.PID(), Text: text, HostEnv: os.Environ()})
		if errors.As(err, new(*wire.RemoteError)) {
			fmt.Fprintf(s.terminal.streams.Err, "\r\nagentbox: %s\r\n", ui.OneLine(err.Error())) // the terminal is raw
		}
		return paths
	})
}
