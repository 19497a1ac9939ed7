package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	storeFolder  = "templates"
	recordSuffix = ".json"
)

// Built is a template that has an image.
type Built struct {
	Manifest
	// Image is the tag that keeps the image in the engine.
	Image string `json:"image,omitempty"`
	// Source is a folder, or a place in a repository.
	Source string    `json:"source"`
	Time   time.Time `json:"built_at,omitzero"`
}

// Store holds a user's built templates, a file each.
type Store struct{ State state.Dir }

func (s Store) path(name string) string { return s.State.Path(storeFolder, name+recordSuffix) }

func builtIn() Built {
	return Built{Manifest: Manifest{Name: provider.DefaultTemplate, Description: "The image of a project with every preset"}, Source: "built in"}
}

// Find reports whether there is a template of that name, which may be any text.
func (s Store) Find(name string) (built Built, found bool, err error) {
	if valid := CheckName(name) == nil; !valid {
		return built, false, nil
	}
	data, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return built, false, nil
	} else if err == nil {
		err = json.Unmarshal(data, &built)
	}
	if err != nil {
		return built, false, fmt.Errorf("cannot read %s: %w; remove that file, and build the template again", s.path(name), err)
	}
	return built, true, nil
}

// Get is Find for a template that must exist. It knows the built-in one too.
func (s Store) Get(name string) (Built, error) {
	if name == provider.DefaultTemplate {
		return builtIn(), nil
	}
	built, found, err := s.Find(name)
	if err == nil && !found {
		err = &provider.Error{Code: provider.CodeNoTemplate, Message: fmt.Sprintf("there is no template %q", name), Suggestion: "`agentbox template list` shows yours"}
	}
	return built, err
}

// Names lists the user's own templates.
func (s Store) Names() (names []string) {
	entries, _ := os.ReadDir(s.State.Path(storeFolder)) // none has been built
	for _, entry := range entries {
		if name, isRecord := strings.CutSuffix(entry.Name(), recordSuffix); isRecord && CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// List returns the built-in template, and then the user's.
func (s Store) List() ([]Built, error) {
	all := []Built{builtIn()}
	for _, name := range s.Names() {
		if built, found, err := s.Find(name); err != nil {
			return nil, err
		} else if found {
			all = append(all, built)
		}
	}
	return all, nil
}

// Put adds or replaces a template.
func (s Store) Put(built Built) error { return statefile.WriteJSON(s.path(built.Name), built) }

// Remove forgets a template.
func (s Store) Remove(built Built) error { return os.Remove(s.path(built.Name)) }
