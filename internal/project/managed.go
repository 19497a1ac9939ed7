package project

import (
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/version"
)

// CheckVersion refuses a config whose core file was written for another config version.
func (c Config) CheckVersion() error {
	found := false
	for _, name := range c.ComposeFiles() {
		rest, isCore := strings.CutPrefix(name, "core.v")
		if !isCore {
			continue
		}
		found = true
		if have := strings.TrimSuffix(rest, ".yml"); have != version.Config {
			return fmt.Errorf("%s/%s has config version %s, and this agentbox uses version %s: run `agentbox upgrade`",
				ConfigDirName, name, have, version.Config)
		}
	}
	if !found {
		return fmt.Errorf("%s has no core.v%s.yml: run `agentbox init` to restore it", ConfigDirName, version.Config)
	}
	return nil
}
