package egress

import (
	_ "embed"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const credentialHelperPath = "/etc/agentbox/git-credential"

var (
	//go:embed git-credential.sh
	credentialHelper []byte
	//go:embed github.gitconfig
	githubOverHTTPS string
)

// Files makes git in the sandbox reach GitHub with the placeholder for its token.
func (g *Gateway) Files() []wire.File {
	config := "[credential \"https://github.com\"]\n\thelper = " + credentialHelperPath + "\n"
	// Whoever lists GitHub's SSH port has given the sandbox a key of its own.
	if granted, _ := g.policy.decide(netrule.Target{Host: "github.com", Port: 22}); granted != reachPrivate {
		config += githubOverHTTPS
	}
	return []wire.File{
		{Path: credentialHelperPath, Data: credentialHelper, Mode: 0o755},
		{Path: gitconfig.NetworkFile, Data: []byte(config)},
	}
}
