package sandbox

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Paste has the images that the user pasted copied in, and returns their paths there. It returns nothing if there are none.
func (s *Sandbox) Paste(ctx context.Context, request wire.Paste) (paths string, err error) {
	err = s.link.Call(ctx, wire.OpPaste, request, &paths)
	return paths, err
}
