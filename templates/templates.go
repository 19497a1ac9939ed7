// Package templates holds the files that `agentbox template init` starts from.
package templates

import "embed"

// FS holds a folder per starter; adding a folder adds a starter.
//
//go:embed */template.yaml
var FS embed.FS
