package installer

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/install/release"
)

// Detect names the agents that the user has on the host: those on PATH, and those with
// a folder ~/.NAME or ~/.config/NAME. It reads none of their files.
func Detect(agents agent.Catalog) []string {
	var names []string
	for _, definition := range agents {
		if slices.ContainsFunc(commands(definition.Name, definition.Source), onPath) || hasConfigFolder(definition.Name) {
			names = append(names, definition.Name)
		}
	}
	return names
}

// commands are the agent's name, and the maker's own name for it, such as cursor-agent.
func commands(name string, source release.Source) []string {
	if source.Direct == nil {
		return []string{name}
	}
	return []string{name, path.Base(source.Direct.Executable[0])}
}

func onPath(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

func hasConfigFolder(name string) bool {
	home, err := os.UserHomeDir()
	return err == nil && slices.ContainsFunc([]string{"." + name, filepath.Join(".config", name)}, func(folder string) bool {
		info, err := os.Stat(filepath.Join(home, folder))
		return err == nil && info.IsDir()
	})
}
