package local

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// saved is all that a new supervisor needs to go on where a dead one stopped. It holds none of the sandbox's variables.
type saved struct {
	Record   provider.Record
	Endpoint string
	Policy   Policy
	// Left is what remains of the timeout while the sandbox is paused.
	Left time.Duration
	// Forwards maps ports of the sandbox to addresses on the host's loopback.
	Forwards map[uint16]string
}

func savedPath(st state.Dir, id string) string {
	return filepath.Join(supervised.Folder(st, id), "sandbox.json")
}

func load(st state.Dir, id string) (s saved, err error) {
	data, err := os.ReadFile(savedPath(st, id))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// store does not wait for the disk: the file only has to outlast a process, and a container does not outlast its machine.
func (s saved) store(st state.Dir) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	path := savedPath(st, s.Record.ID)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (s saved) isPaused() bool { return s.Record.Status == provider.Paused }

func (s saved) isOverdue() bool { return !s.isPaused() && !time.Now().Before(s.Record.Ends) }

func isOverdue(st state.Dir, id string) bool {
	s, err := load(st, id)
	return errors.Is(err, fs.ErrNotExist) || err == nil && s.isOverdue()
}
