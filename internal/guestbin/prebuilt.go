//go:build prebuiltguest

package guestbin

import (
	"context"
	"embed"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// prebuilt is filled by `make guests`.
//
//go:embed prebuilt/agentbox-guest-*
var prebuilt embed.FS

func obtain(_ context.Context, arch string, _ ui.Streams) ([]byte, error) {
	return prebuilt.ReadFile("prebuilt/agentbox-guest-" + arch)
}
