// Package checkpoint keeps states of a project outside it, and compares them.
// docs/undo.md describes the storage format.
//
// It only ever reads the project, through no link. It needs no git, and asks
// git nothing unless a name has to be checked against the ignore rules.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// formatVersion changes when an older agentbox could misread the store.
const formatVersion = "1"

// Store is one project's checkpoints. It is for one goroutine.
type Store struct {
	state   state.ProjectDir
	dir     string
	root    string
	blobs   *blobs.Store
	limits  [2]int64
	holding bool
}

// Open returns the project's store, and reads nothing yet.
func Open(st state.Dir, p project.Project) *Store {
	s := &Store{state: st.Project(p.ID), root: p.Root, limits: [2]int64{maxFilesSize, maxHistorySize}}
	s.dir = s.state.Checkpoints()
	s.blobs = blobs.At(s.path("data"))
	return s
}

// FindProject is project.Find, but also knows a project that has lost its .agentbox folder.
func FindProject(dir string, st state.Dir) (project.Project, error) {
	found, err := project.Find(dir, st)
	for dir = hostpath.RealPath(dir); dir != found.Root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if p, refused := project.At(dir, st); refused == nil {
			if _, missing := os.Stat(Open(st, p).path(logFile)); missing == nil {
				return p, nil
			}
		}
	}
	return found, err
}

// Close releases the stored content. The store can be used again.
func (s *Store) Close() { s.blobs.Close() }

// Root is the project's folder.
func (s *Store) Root() string { return s.root }

// Masked returns the last sandbox's masks.
func (s *Store) Masked() []string { return readIndex(s.path("data", "index")).Masked }

// Copy writes a file's content or a link's target to w.
func (s *Store) Copy(w io.Writer, entry Entry) error { return s.blobs.Copy(w, entry.Content) }

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// Locked runs work alone among the project's processes. What it finds stays readable until Close or the next lock.
func (s *Store) Locked(ctx context.Context, work func() error) error {
	if s.holding {
		return work()
	}
	if err := s.prepare(); err != nil {
		return err
	}
	lock, err := statefile.LockContext(ctx, s.path("lock"), 2*time.Millisecond)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.blobs.Load(); err != nil {
		return err
	}
	s.holding = true
	defer func() { s.holding = false }()
	return work()
}

func (s *Store) prepare() error {
	version, err := os.ReadFile(s.path("version"))
	if found := strings.TrimSpace(string(version)); err == nil && found != formatVersion {
		return fmt.Errorf("%s has format %q, and this agentbox knows %s; update agentbox, or delete that folder to start over", s.dir, found, formatVersion)
	}
	for _, dir := range []string{"data", runningDir} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return statefile.Write(s.path("version"), []byte(formatVersion+"\n"))
	}
	return err
}
