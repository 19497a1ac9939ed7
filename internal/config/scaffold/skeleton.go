package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/skeleton"
)

// Choices are the answers that a skeleton is made from.
type Choices struct {
	Presets    []string
	Mode       settings.Mode
	HostCaches bool
}

// Skeleton is the user's template, held under a lock that every writer of managed files takes.
type Skeleton struct {
	Files Files
	state state.Dir
	lock  io.Closer
}

// OpenSkeleton waits for other commands that write managed files, and reads the skeleton, which need not exist.
func OpenSkeleton(st state.Dir) (*Skeleton, error) {
	lock, err := statefile.Lock(st.Path("skeleton.lock"))
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", st.Skeleton(), err)
	}
	s := &Skeleton{state: st, lock: lock}
	if s.Files, err = readSkeleton(st.Skeleton()); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open %s: %w", st.Skeleton(), err)
	}
	return s, nil
}

// Close releases the lock.
func (s *Skeleton) Close() { _ = s.lock.Close() }

// HasSkeleton reports whether init has made one.
func HasSkeleton(st state.Dir) bool {
	cores, _ := fs.Glob(os.DirFS(st.Skeleton()), nameOf(coreKind, "*"))
	return len(cores) > 0
}

// readSkeleton follows links to files: no sandbox can write here, and dotfile managers make them.
func readSkeleton(dir string) (Files, error) {
	files := Files{}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	tree := os.DirFS(dir)
	return files, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || project.IsLitter(entry.Name()) {
			return err
		}
		info, err := fs.Stat(tree, name)
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		} else if err != nil || !info.Mode().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files[name] = project.File{Data: data, Executable: info.Mode()&0o100 != 0}
		return err
	})
}

// Create makes the skeleton anew. The user's own files in it stay, unless startOver moves them to a backup.
func (s *Skeleton) Create(choices Choices, startOver bool) (Outcome, error) {
	want, err := builtIn(choices.Presets)
	if err != nil {
		return Outcome{}, err
	}
	for name, file := range templates(choices) {
		if _, exists := s.Files[name]; !exists || startOver {
			want[name] = file
		}
	}
	if startOver {
		return s.apply(plan(s.Files, want, slices.Collect(maps.Keys(s.Files))...))
	}
	return s.apply(plan(s.Files, want))
}

// Refresh brings the managed files to this agentbox. An edited one stays, unless its version is another.
func (s *Skeleton) Refresh(force bool) (Outcome, error) {
	if err := s.Files.checkNotNewer(s.state.Skeleton()); err != nil && !force {
		return Outcome{}, err
	}
	want, err := s.managedFiles(s.Files.Presets())
	if err != nil {
		return Outcome{}, err
	}
	return s.apply(plan(s.Files, want))
}

// managedFiles returns the built-in files, with the user's edits to them.
func (s *Skeleton) managedFiles(presets []string) (Files, error) {
	files, err := builtIn(presets)
	for name := range files {
		if own, exists := s.Files[name]; exists && Edited(own.Data) {
			files[name] = own
		}
	}
	return files, err
}

// UserFiles returns the files that a project gets once, and that are its own from then on.
func (s *Skeleton) UserFiles() Files {
	files := templates(Choices{Mode: settings.Allowlist})
	maps.Copy(files, s.Files)
	for _, file := range s.Files.managed() {
		delete(files, file.name)
	}
	return files
}

func (s *Skeleton) apply(c *change) (Outcome, error) {
	if err := os.MkdirAll(s.state.Skeleton(), 0o755); err != nil {
		return Outcome{}, err
	}
	root, err := os.OpenRoot(s.state.Skeleton())
	if err != nil {
		return Outcome{}, err
	}
	defer root.Close()
	if err := c.apply(root, s.state, "skeleton"); err != nil {
		return Outcome{}, err
	}
	s.Files, err = readSkeleton(s.state.Skeleton())
	return c.Outcome, err
}

// templates puts the answers in local.yml, where they outlast upgrades.
func templates(choices Choices) Files {
	files := Files{}
	for _, name := range []string{project.LocalFile, project.MaskedDirsFile, project.MaskedFilesFile} {
		data, _ := skeleton.FS.ReadFile(name) // embedded
		data = bytes.Replace(data, []byte("mode: allowlist"), fmt.Appendf(nil, "mode: %-9s", choices.Mode), 1)
		data = bytes.Replace(data, []byte("host_caches: false"), fmt.Appendf(nil, "host_caches: %-5t", choices.HostCaches), 1)
		files[name] = project.File{Data: data}
	}
	return files
}
