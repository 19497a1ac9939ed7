// Package registry finds out where package managers go, by asking them: in the
// image for their defaults, and on the host for the user's mirrors and caches.
// Answers are cached, so that an unchanged start runs no process.
package registry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// InImage returns the hosts that commands print in an image. run executes a script there.
func InImage(st state.Dir, image string, commands []string, run func(script string) ([]byte, error)) ([]string, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	// An image need not have every client, and one that is missing has no registry.
	var script strings.Builder
	for _, command := range commands {
		fmt.Fprintf(&script, "(echo \"$(\n%s\n)\") 2>/dev/null &\n", command)
	}
	script.WriteString("wait")
	file := st.Cache("registries", fmt.Sprintf("%x.json", sha256.Sum256([]byte(image+"\n"+script.String()))))
	if hosts, ok := statcache.Load[[]string](file, image); ok {
		return hosts, nil
	}
	output, err := run(script.String())
	if err != nil {
		return nil, fmt.Errorf("cannot ask the image for its package registries, so they are not allowed: %w; check x-agentbox.registries", err)
	}
	// Only host_ports and the user's own mirrors open a port of the host.
	hosts := slices.DeleteFunc(hostsIn(string(output), true), func(host string) bool {
		_, err := netrule.ParseRule(host)
		return err != nil
	})
	_ = statcache.Store(file, image, nil, hosts) // a cache that cannot be written only costs time
	return hosts, nil
}

// Mirrors is how the user has set up the host's package managers, without credentials.
type Mirrors struct {
	// Hosts are to be allowed.
	Hosts []string
	// Variables and Files point the sandbox's package managers there.
	Variables map[string]string
	Files     []wire.File
}

// Mirrors asks the host's clients of the presets in use.
func (h Host) Mirrors(ctx context.Context, s settings.Settings) (Mirrors, error) {
	clients, err := clientsOf(s)
	mirrors := Mirrors{Variables: map[string]string{}}
	for _, client := range clients {
		questions := map[string]string{}
		maps.Copy(questions, client.Variables)
		maps.Copy(questions, client.Mirrors)
		answers := h.ask(ctx, client, "mirrors", questions)
		for _, name := range slices.Sorted(maps.Keys(answers)) {
			isFile := path.IsAbs(name)
			if isFile {
				mirrors.Files = append(mirrors.Files, wire.File{Path: name, Data: []byte(answers[name] + "\n")})
			} else {
				mirrors.Variables[name] = answers[name]
			}
			if client.Mirrors[name] != "" {
				mirrors.Hosts = append(mirrors.Hosts, hostsIn(answers[name], !isFile)...)
			}
		}
	}
	return mirrors, err
}

// clientsOf takes only names from the project's settings: the commands are agentbox's own.
func clientsOf(s settings.Settings) ([]preset.Client, error) {
	var clients []preset.Client
	for _, name := range preset.Names() {
		if _, used := s.Toolchains[name]; used {
			p, err := preset.Get(name)
			if err != nil {
				return nil, err
			}
			clients = append(clients, p.Clients...)
		}
	}
	return clients, nil
}
