// Package agents holds the built-in agent definitions.
package agents

import "embed"

// FS holds one <name>.yml per agent; adding a file adds an agent.
//
//go:embed *.yml
var FS embed.FS
