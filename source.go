// Package agentbox holds the guest's source, for builds that carry no compiled guest.
package agentbox

import "embed"

// GuestSource is a module from which ./cmd/agentbox-guest builds. It is embedded
// here because go:embed cannot reach above its own folder.
//
//go:embed go.mod go.sum cmd/agentbox-guest internal/guest internal/lib/heap internal/lib/tarball internal/wire
var GuestSource embed.FS
