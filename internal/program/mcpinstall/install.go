// Package mcpinstall adds agentbox's MCP server to the settings of a client.
package mcpinstall

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	serverName   = "agentbox"
	providerFlag = "--provider="
)

// Targets names the clients.
func Targets() []string { return []string{"claude", "claude-desktop", "cursor", "vscode"} }

// locate returns a client's file, and the member of it that lists the servers.
func locate(target string) (file, member string, err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", "", err
	}
	config, err := os.UserConfigDir()
	switch target {
	case "claude":
		return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), "mcpServers", nil
	case "claude-desktop":
		return filepath.Join(config, "Claude", "claude_desktop_config.json"), "mcpServers", err
	case "cursor":
		return filepath.Join(home, ".cursor", "mcp.json"), "mcpServers", nil
	case "vscode":
		return filepath.Join(config, "Code", "User", "mcp.json"), "servers", err
	}
	return "", "", provider.Invalid(fmt.Sprintf("%q is not a known client", target), "give --target one of "+strings.Join(Targets(), ", "))
}

type entry struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// Install returns the client's file, and whether it had to change. With no providerID, the server uses the user's default.
func Install(target, providerID string) (file string, changed bool, err error) {
	file, member, err := locate(target)
	if err != nil {
		return "", false, err
	}
	server := entry{Type: "stdio", Args: []string{"mcp", "start"}, Env: map[string]string{}}
	if providerID != "" {
		server.Args = append(server.Args, providerFlag+providerID)
	}
	if server.Command, err = program(); err != nil {
		return "", false, err
	}
	// A client starts its servers without the shell's variables.
	for _, name := range []string{"AGENTBOX_HOME", "DOCKER_HOST", "DOCKER_CONTEXT"} {
		if value := os.Getenv(name); value != "" {
			server.Env[name] = value
		}
	}
	changed, err = textfile.Edit(file, func(text string) (string, error) {
		text, err := withServer(text, member, server)
		if err != nil {
			err = fmt.Errorf("%s was left as it is: %w; correct it and try again", file, err)
		}
		return text, err
	})
	return file, changed, err
}

// program prefers the name on PATH, which a package manager keeps across upgrades.
func program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath(serverName); err == nil {
		found, _ := os.Stat(onPath)
		if running, _ := os.Stat(self); os.SameFile(found, running) {
			return onPath, nil
		}
	}
	return self, nil
}
