// Package detached keeps what a detached session left, from its end until a
// command has shown it. The sandbox and its supervisor may be gone by then.
package detached

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxKept is how many ended sessions a project keeps.
const maxKept = 20

// The files of a session. Notices have their own, since the next `run` shows them and leaves the rest.
const (
	endedExt   = ".json"
	outputExt  = ".output"
	noticesExt = ".notices"
)

// Ended is a detached session that is over.
type Ended struct {
	wire.Detached
	Exit wire.Exit
	At   time.Time
}

// Store holds the ended sessions of one project.
type Store string

// Of returns a project's store.
func Of(dir state.ProjectDir) Store { return Store(dir.Detached()) }

func (s Store) path(id, ext string) string { return filepath.Join(string(s), filepath.Base(id)+ext) }

// Save adds a session with its recent output and what its terminal would have been told.
func (s Store) Save(ended Ended, output []byte, notices []string) error {
	err := errors.Join(os.MkdirAll(string(s), 0o700), os.WriteFile(s.path(ended.ID, outputExt), output, 0o600),
		statefile.WriteJSON(s.path(ended.ID, noticesExt), notices), statefile.WriteJSON(s.path(ended.ID, endedExt), ended))
	all := s.List()
	for _, old := range all[:max(len(all)-maxKept, 0)] {
		s.Remove(old.ID)
	}
	return err
}

// List returns the sessions in the order they ended.
func (s Store) List() (all []Ended) {
	entries, _ := os.ReadDir(string(s)) // no folder, no sessions
	for _, entry := range entries {
		var ended Ended
		if filepath.Ext(entry.Name()) == endedExt && statefile.ReadJSON(filepath.Join(string(s), entry.Name()), &ended) == nil {
			all = append(all, ended)
		}
	}
	slices.SortFunc(all, func(a, b Ended) int { return a.At.Compare(b.At) })
	return all
}

// Output returns a session's recent output.
func (s Store) Output(id string) ([]byte, error) { return os.ReadFile(s.path(id, outputExt)) }

// TakeNotices succeeds once for a session.
func (s Store) TakeNotices(id string) (notices []string, ok bool) {
	ok = statefile.ReadJSON(s.path(id, noticesExt), &notices) == nil && os.Remove(s.path(id, noticesExt)) == nil
	return notices, ok
}

// Remove forgets a session.
func (s Store) Remove(id string) {
	for _, ext := range []string{endedExt, outputExt, noticesExt} {
		_ = os.Remove(s.path(id, ext)) // another command may have shown it too
	}
}
