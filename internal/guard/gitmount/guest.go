package gitmount

import (
	_ "embed"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

var (
	//go:embed guest/git.sh
	launcher []byte
	//go:embed guest/rename.c
	renameSource []byte
)

// Files returns what the guest writes at boot, so that git can save a config that is a mount point.
func (p *Plan) Files() []wire.File {
	if len(p.copies()) == 0 {
		return nil
	}
	return []wire.File{
		{Path: "/usr/local/sbin/git", Data: launcher, Mode: 0o755},
		{Path: "/opt/agentbox/git/rename.c", Data: renameSource},
	}
}
