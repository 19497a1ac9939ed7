// Package manifest reads abx-provider.toml, the file in which a provider plugin describes itself.
// The format is abx's, so that its exec plugins run unchanged.
package manifest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/tomlfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	// FileName is the manifest's name in a plugin's folder.
	FileName = "abx-provider.toml"
	// MaxSize is the format's limit.
	MaxSize = 256 << 10
	// Protocol is what an exec plugin speaks.
	Protocol = "epp/1"
	// Level is the version of abx whose plugins run here. Manifests ask for abx's versions, not for ours.
	Level = "0.3.0"

	guide = "docs/providers/writing.md"
)

// Manifest is a valid manifest of an exec plugin. Its text is the author's, and so is untrusted.
type Manifest struct {
	Provider Provider `json:"provider"`
	Runtime  Runtime  `json:"runtime"`
	Features Features `json:"features"`
	Security Security `json:"security"`
	Core     Core     `json:"core"`
	Auth     Auth     `json:"auth"`
	Config   Config   `json:"config"`
}

// Provider names the plugin.
type Provider struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	License     string `json:"license"`
	Homepage    string `json:"homepage"`
}

// Runtime says how to run it.
type Runtime struct {
	Kind             string   `json:"kind"`
	Command          []string `json:"command"`
	StartupTimeoutMS int      `json:"startup_timeout_ms"`
	CallTimeoutMS    int      `json:"call_timeout_ms"`
	Platforms        []string `json:"platforms"`
}

// Features is the most that it may offer in its handshake.
type Features struct {
	Supported []provider.Feature `json:"supported"`
}

// Security is what the author says it touches. Only EnvPassthrough is enforced.
type Security struct {
	Network         []string `json:"network"`
	Filesystem      []string `json:"filesystem"`
	EnvPassthrough  []string `json:"env_passthrough"`
	SpawnsProcesses bool     `json:"spawns_processes"`
}

// Core lists the settings that abx shares among providers. Here each plugin has its own values of them.
type Core struct {
	Inherit []string `json:"inherit"`
}

// Auth lists groups of options, one of which must be set whole.
type Auth struct {
	AnyOf [][]string `json:"any_of"`
}

// Config declares the options.
type Config struct {
	Fields map[string]Field `json:"fields"`
}

// Field is one option.
type Field struct {
	Type        string   `json:"type"`
	Required    bool     `json:"required"`
	Secret      bool     `json:"secret"`
	Credential  bool     `json:"credential"`
	Default     string   `json:"default"`
	Choices     []string `json:"choices"`
	Env         []string `json:"env"`
	Description string   `json:"description"`
}

// Load reads the manifest in a plugin's folder. raw is the file as it is on disk.
func Load(root string) (m *Manifest, raw []byte, err error) {
	if raw, err = readFile(root); err != nil {
		return nil, nil, &provider.Error{
			Code: provider.CodeManifest, Message: fmt.Sprintf("cannot read %s in %s: %v", FileName, root, err),
			Suggestion: "name the folder that holds the plugin's manifest", Cause: err,
		}
	}
	m, err = Parse(raw)
	return m, raw, err
}

func readFile(dir string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := nofollow.OpenRegular(root, FileName, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxSize+1))
}

// Parse checks a manifest, and reports all its faults together in a *provider.Error.
func Parse(raw []byte) (*Manifest, error) {
	if len(raw) > MaxSize {
		return nil, invalid(fmt.Sprintf("it is larger than the limit of %d KiB", MaxSize>>10))
	}
	document, err := tomlfile.Decode(textfile.Decode(raw))
	if err != nil {
		return nil, invalid(err.Error())
	}
	top := table{values: document, faults: new([]string)}
	m := read(top)
	if err := refuseKind(m); err != nil {
		return nil, err
	}
	incompatible := checkCompat(top.table("compat"), m.Provider.ID)
	switch {
	case len(*top.faults) > 0:
		return nil, invalid(*top.faults...)
	case incompatible != nil:
		return nil, incompatible
	}
	return m, nil
}

func invalid(faults ...string) *provider.Error {
	const most, longest = 40, 300
	if len(faults) > most {
		faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
	}
	separator := " "
	if len(faults) > 1 {
		separator = "\n  "
	}
	message := FileName + " is not valid:"
	for _, fault := range faults {
		message += separator + ui.OneLine(fmt.Sprintf("%.*s", longest, fault))
	}
	return &provider.Error{Code: provider.CodeManifest, Message: message, Suggestion: "correct the manifest; " + guide + " lists its keys"}
}

// Argv is the command that starts the plugin whose files are in the absolute path root.
func (m *Manifest) Argv(root string) []string {
	argv := slices.Clone(m.Runtime.Command)
	for i, word := range argv {
		if strings.HasPrefix(word, "./") {
			argv[i] = filepath.Join(root, word)
		}
	}
	return argv
}
