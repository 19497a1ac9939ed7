// Package template is what a program's sandbox starts from: template.yaml, the
// user's built templates, and what a template runs in a sandbox.
package template

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	// FileName is the manifest in a template's folder.
	FileName = "template.yaml"
	// MaxFileSize bounds a manifest and a Dockerfile.
	MaxFileSize = 64 << 10

	maxNameLength = 63
)

// Manifest is template.yaml. As JSON it is the part that a built image carries.
type Manifest struct {
	Name        string   `yaml:"name" json:"name"`
	Version     Text     `yaml:"version" json:"version,omitempty"`
	Description string   `yaml:"description" json:"description,omitempty"`
	Author      string   `yaml:"author" json:"author,omitempty"`
	License     string   `yaml:"license" json:"license,omitempty"`
	Tags        []string `yaml:"tags" json:"tags,omitempty"`

	Base  Image `yaml:"base" json:"base,omitempty"`
	Build Build `yaml:"build" json:"-"`

	Env       Variables `yaml:"env" json:"env,omitempty"`
	Ports     []int     `yaml:"ports" json:"ports,omitempty"`
	Resources Resources `yaml:"resources" json:"resources,omitzero"`

	Start        Line     `yaml:"start_cmd" json:"start_cmd,omitzero"`
	Ready        Line     `yaml:"ready_cmd" json:"ready_cmd,omitzero"`
	ReadyTimeout float64  `yaml:"ready_timeout" json:"ready_timeout,omitempty"`
	Commands     Commands `yaml:"custom_commands" json:"custom_commands,omitempty"`
}

// Resources are a sandbox's default limits.
type Resources struct {
	CPUs     float64 `yaml:"cpu" json:"cpu,omitempty"`
	MemoryMB int64   `yaml:"memory" json:"memory,omitempty"`
}

// Parse reads a manifest. It also returns the keys that it ignored, which other tools' templates have.
func Parse(raw []byte) (m Manifest, ignored []string, err error) {
	if ignored, err = yamlfile.DecodeKnown(textfile.Decode(raw), &m); err != nil {
		return m, nil, Invalid(err)
	}
	return m, ignored, m.Validate()
}

// Invalid is the error for a fault in a manifest.
func Invalid(err error) error {
	return &provider.Error{
		Code: provider.CodeBadTemplate, Message: FileName + ": " + ui.OneLine(strings.ReplaceAll(err.Error(), "\n", ", and ")),
		Suggestion: "correct it; `agentbox template init` writes an example", Cause: err,
	}
}

// CheckName refuses what cannot name a file and an image.
func CheckName(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789"
	switch {
	case name == provider.DefaultTemplate:
		return fmt.Errorf("the name %s belongs to the built-in template", name)
	case name == "":
		return errors.New("the name is missing")
	case len(name) > maxNameLength || !consistsOf(name[:1], alphanumeric) || !consistsOf(name, alphanumeric+"._-"):
		return fmt.Errorf("the name %q must be 1 to %d of a-z, 0-9, dot, dash and underscore, with a letter or digit first", name, maxNameLength)
	}
	return nil
}

// Validate reports all faults together.
func (m Manifest) Validate() error {
	faults := []error{CheckName(m.Name), m.Env.check("env"), m.Build.check(), checkSeconds("ready_timeout", m.ReadyTimeout)}
	if !consistsOf(string(m.Base), wordCharacters+"./:@-") || strings.HasPrefix(string(m.Base), "-") {
		faults = append(faults, fmt.Errorf("base %q is not the name of an image", m.Base))
	}
	for _, port := range m.Ports {
		if port < 1 || port > 65535 {
			faults = append(faults, fmt.Errorf("port %d is not from 1 to 65535", port))
		}
	}
	if r := m.Resources; !(r.CPUs >= 0) || math.IsInf(r.CPUs, 0) || r.MemoryMB < 0 {
		faults = append(faults, errors.New("resources takes a positive cpu in cores and memory in MiB"))
	}
	for _, name := range m.Commands.Names() {
		if err := m.Commands[name].check(); err != nil {
			faults = append(faults, fmt.Errorf("custom_commands.%s: %w", name, err))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return Invalid(err)
	}
	return nil
}

// Variables are environment variables.
type Variables map[string]Text

// Pairs returns NAME=VALUE entries in order.
func (v Variables) Pairs() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		pairs = append(pairs, name+"="+string(v[name]))
	}
	return pairs
}

func (v Variables) check(key string) error {
	for name, value := range v {
		if !isIdentifier(name) || strings.ContainsRune(string(value), 0) {
			return fmt.Errorf("%s: %q cannot be a variable", key, name)
		}
	}
	return nil
}

func checkSeconds(key string, seconds float64) error {
	if limit := provider.MaxTimeout.Seconds(); !(seconds >= 0 && seconds <= limit) {
		return fmt.Errorf("%s must be at most %g seconds, and not negative", key, limit)
	}
	return nil
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

func consistsOf(text, characters string) bool { return strings.Trim(text, characters) == "" }

func isIdentifier(name string) bool {
	return name != "" && consistsOf(name, wordCharacters) && (name[0] < '0' || name[0] > '9')
}
