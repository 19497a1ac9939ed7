// Package skeleton holds the files that every project starts from.
package skeleton

import "embed"

// FS holds the managed files, whose names carry a config version, and the templates of the user's files.
//
//go:embed *.yml Dockerfile.* masked-*
var FS embed.FS
