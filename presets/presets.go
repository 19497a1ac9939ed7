// Package presets holds one file per toolchain; adding a file adds a preset.
package presets

import "embed"

// FS holds the presets. Each has two YAML documents: what agentbox does on the
// host (see preset.Preset), and the Compose file that projects get.
//
//go:embed *.yml
var FS embed.FS
