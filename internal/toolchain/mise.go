// Package toolchain gives a project the tool versions that it pins, through mise, and the python preset its uv.
package toolchain

import (
	"github.com/agentbox-cli/agentbox/internal/release"
	"github.com/agentbox-cli/agentbox/internal/store"
)

// Mise is kept in the store, as agents are. Both channels put it at bin/mise.
func Mise() store.Program {
	layout := release.Layout{Executable: []string{"bin/mise"}}
	return store.Program{Name: "mise", Source: release.Source{
		NPM: &release.NPM{Package: "@jdxcode/mise", Download: "@jdxcode/mise-linux-{arch}@{version}", Layout: layout},
		Direct: &release.Direct{
			URL:       "https://github.com/jdx/mise/releases/download/v{version}/mise-v{version}-linux-{arch}.tar.gz",
			Checksums: "SHASUMS256.txt", Root: "mise", Layout: layout,
		},
	}}
}
