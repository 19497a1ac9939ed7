package sandbox

import "github.com/agentbox-cli/agentbox/internal/wire"

// OfGuest lets a supervisor start processes over its own link to the guest.
func OfGuest(link *wire.Link) *Sandbox { return &Sandbox{link: link} }
