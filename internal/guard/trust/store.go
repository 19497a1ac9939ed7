// Package trust keeps a sandbox from being defined by files that the user has
// not seen. It records what was approved, outside the project, and shows what
// changed since and what the change grants.
package trust

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// approval names the approved content of each file by its digest.
type approval struct {
	// Files are those of .agentbox, by their path below it.
	Files map[string]string `json:"files"`
	// Referred are the files that those refer to, by absolute path. One that was absent has no digest.
	Referred map[string]string `json:"referred"`
	// Complete is false when Files changed without a look at what they refer to.
	Complete bool `json:"complete"`
}

// store is the folder with a project's approval, and a copy of each approved file.
type store string

func storeOf(st state.Dir, p project.Project) store {
	return store(st.Project(p.Main().ID).Path("trust"))
}

func (s store) path(name string) string { return filepath.Join(string(s), name) }

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Record approves bytes that agentbox itself wrote into .agentbox, by their
// path below it. A nil value records that it removed the file.
func Record(st state.Dir, p project.Project, files map[string][]byte) error {
	s := storeOf(st, p)
	return s.update(func(a *approval) (err error) {
		a.Complete = false
		for name, data := range files {
			if data == nil {
				delete(a.Files, name)
			} else if a.Files[name], err = s.keep(data); err != nil {
				return err
			}
		}
		return nil
	})
}

// Forget drops a project's approvals.
func Forget(st state.Dir, p project.Project) error { return os.RemoveAll(string(storeOf(st, p))) }

// read approves nothing if the record is damaged, so that the user is asked again.
func (s store) read() (approval, error) {
	data, err := os.ReadFile(s.path("approved.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return approval{}, fmt.Errorf("cannot read the project's approvals: %w", err)
	}
	var a approval
	if json.Unmarshal(data, &a) != nil || a.Files == nil {
		a = approval{Files: map[string]string{}}
	}
	return a, nil
}

func (s store) update(change func(*approval) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot record the approval: %w", err)
		}
	}()
	lock, err := statefile.Lock(s.path("lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	a, err := s.read()
	if err == nil {
		err = change(&a)
	}
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(a, "", "  ")
	if err != nil {
		return err
	}
	if err := statefile.Write(s.path("approved.json"), data); err != nil {
		return err
	}
	s.prune(a)
	return nil
}

// keep saves a copy and returns its digest, which is also its name. The store's own mode keeps others out.
func (s store) keep(data []byte) (string, error) {
	name := digest(data)
	if _, err := os.Stat(s.path(name)); err == nil {
		return name, nil
	}
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return "", err
	}
	return name, renameio.WriteFile(s.path(name), data, 0o644)
}

// prune deletes the copies that are not approved, since they may hold old secrets.
func (s store) prune(a approval) {
	needed := map[string]bool{}
	for _, files := range []map[string]string{a.Files, a.Referred} {
		for _, name := range files {
			needed[name] = true
		}
	}
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if name := entry.Name(); len(name) == 2*sha256.Size && !needed[name] {
			_ = os.Remove(s.path(name))
		}
	}
}
