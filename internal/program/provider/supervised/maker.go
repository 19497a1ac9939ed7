package supervised

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Maker is the provider that made a sandbox, and the options that its supervisors need. None of them is a secret.
type Maker struct {
	Provider string
	Options  provider.Options `json:",omitempty"`
}

func makerPath(st state.Dir, id string) string { return filepath.Join(Folder(st, id), "maker.json") }

// Store comes before the sandbox's first supervisor.
func (m Maker) Store(st state.Dir, id string) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return os.WriteFile(makerPath(st, id), data, 0o600)
}

// MakerOf finds none for an id that has no folder.
func MakerOf(st state.Dir, id string) (maker Maker, found bool) {
	if !IsID(id) {
		return maker, false
	}
	data, err := os.ReadFile(makerPath(st, id))
	if err == nil && json.Unmarshal(data, &maker) == nil {
		return maker, true
	}
	_, err = os.Stat(Folder(st, id))
	return Maker{Provider: provider.Default}, !errors.Is(err, fs.ErrNotExist) // the versions with no other provider stored none
}
