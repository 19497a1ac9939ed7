// Package preset reads the presets that are built into agentbox. What a preset
// does on the host comes from here alone, never from a project's copy.
package preset

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/presets"
)

// Preset is one toolchain.
type Preset struct {
	Name string `yaml:"-"`
	// Compose is the file that a project gets.
	Compose []byte `yaml:"-"`

	Summary string `yaml:"summary"`
	// Detect names the files that show a project needs the preset.
	Detect []string `yaml:"detect"`
	// Masks maps a folder to mask to the files that imply one beside them.
	Masks   map[string][]string `yaml:"masks"`
	Clients []Client            `yaml:"clients"`
}

// Client holds shell commands that ask the host's package manager how the user has set it up.
type Client struct {
	// Program must be on the host's PATH, or nothing is asked.
	Program string `yaml:"program"`
	// Reads lists the files and variable patterns that the answers depend on.
	Reads []string `yaml:"reads"`
	// Mirrors maps a variable or a file of the sandbox to the command that prints it. The hosts in it are allowed.
	Mirrors map[string]string `yaml:"mirrors"`
	// Variables are like Mirrors, but allow nothing.
	Variables map[string]string `yaml:"variables"`
	Cache     Cache             `yaml:"cache"`
}

// Cache is a host folder of downloads that never change.
type Cache struct {
	// Dir is the command that prints its path.
	Dir string `yaml:"dir"`
	// Feeds is the same folder in the sandbox's cache.
	Feeds string `yaml:"feeds"`
	// Except holds patterns for the files in it that do change.
	Except []string `yaml:"except"`
}

// Names lists the presets in order.
func Names() []string {
	var names []string
	for _, file := range files() {
		name, _, _ := strings.Cut(file, ".")
		names = append(names, name)
	}
	return names
}

// Get returns one preset.
func Get(name string) (Preset, error) {
	all, err := All()
	if i := slices.IndexFunc(all, func(p Preset) bool { return p.Name == name }); i >= 0 {
		return all[i], nil
	}
	return Preset{}, cmp.Or(err, fmt.Errorf("there is no preset %q; choose from %s", name, strings.Join(Names(), ", ")))
}

// All returns every preset, in order.
func All() ([]Preset, error) { return parsed() }

var parsed = sync.OnceValues(func() ([]Preset, error) {
	var all []Preset
	for i, file := range files() {
		data, err := presets.FS.ReadFile(file)
		if err != nil {
			return nil, err
		}
		head, compose, _ := bytes.Cut(data, []byte("\n---\n"))
		preset := Preset{Name: Names()[i], Compose: compose}
		if err := yamlfile.Decode(head, &preset); err != nil {
			return nil, fmt.Errorf("preset %s: %w", file, err)
		}
		all = append(all, preset)
	}
	return all, nil
})

func files() []string {
	names, _ := fs.Glob(presets.FS, "*.yml") // the pattern is well formed
	return names
}
