// Package userconfig reads and edits the user's config.yml. No project and no sandbox can write that file.
package userconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const dnsPort = 53

// Config is the content of config.yml.
type Config struct {
	// Secrets says where the value of a variable comes from when the shell does not set it.
	Secrets map[string]Secret `yaml:"secrets"`
	// DNS is a server that resolves allowed names, in place of the host's own.
	DNS string `yaml:"dns"`
	// TemplateIndex is the address of the list that `agentbox template search` reads.
	TemplateIndex string `yaml:"template_index"`
	// Shortcuts gives the words that each of the user's own commands stands for.
	Shortcuts map[string]string `yaml:"shortcuts"`
	// Providers holds their options, except the secret ones.
	Providers ProviderOptions `yaml:"providers"`

	// Read these with Get, which checks them and lets the environment come first.
	Provider string `yaml:"provider"`
	Template string `yaml:"template"`
	Timeout  string `yaml:"timeout"`
	MCP      struct {
		Port  string `yaml:"port"`
		Token string `yaml:"token"`
	} `yaml:"mcp"`
}

// Secret is the source of one variable.
type Secret struct {
	// Command is a shell command that prints the value.
	Command string `yaml:"command"`
}

// Load reads config.yml. A missing file is an empty one.
func Load(st state.Dir) (Config, error) {
	text, err := textfile.ReadFile(st.Config())
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	} else if err != nil {
		return Config{}, err
	}
	var config Config
	if err := yamlfile.Decode(text, &config); err != nil {
		return Config{}, fmt.Errorf("%s: %w; correct it by hand (docs/user-config.md lists the settings)", st.Config(), err)
	}
	if err := config.validate(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", st.Config(), err)
	}
	return config, nil
}

func (c Config) validate() error {
	for name, secret := range c.Secrets {
		if strings.TrimSpace(secret.Command) == "" {
			return fmt.Errorf("secrets.%s has no command; add one that prints the value, such as `command: gh auth token`", name)
		}
	}
	if _, ok := c.DNSServer(); !ok && c.DNS != "" {
		return fmt.Errorf("dns: %q is not an IP address; write it like 10.0.0.53 or 10.0.0.53:5353", c.DNS)
	}
	return nil
}

// DNSServer returns the address under dns, if there is one.
func (c Config) DNSServer() (netip.AddrPort, bool) {
	if addr, err := netip.ParseAddr(c.DNS); err == nil {
		return netip.AddrPortFrom(addr, dnsPort), true
	}
	server, err := netip.ParseAddrPort(c.DNS)
	return server, err == nil
}
