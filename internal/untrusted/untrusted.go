// Package untrusted forwards to nofollow.
package untrusted

import "github.com/agentbox-cli/agentbox/internal/nofollow"

// Folder is nofollow.Folder.
type Folder = nofollow.Folder

// These are nofollow's functions.
var (
	OpenRegular = nofollow.OpenRegular
	RemoveTree  = nofollow.RemoveTree
)
