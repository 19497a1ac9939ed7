package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	maxReferredFiles = 200
	maxReferredBytes = 4 << 20
)

// Definition is every byte that defines a sandbox: the .agentbox folder and the files that it refers to.
type Definition struct {
	Config project.Config

	// project holds the files and the approval. checkout is where the sandbox works: the same, or a worktree of it.
	project, checkout project.Project
	state             state.Dir
	// referred holds nil for a file that is absent.
	referred map[string][]byte
	// open lets a load add to referred from disk. It is never set on an approved definition.
	open bool
}

// refer returns a file that the definition names.
func (d *Definition) refer(path string) ([]byte, error) {
	data, known := d.referred[path]
	if name, inside := d.configName(path); inside {
		data, known = nil, true
		if file, exists := d.Config.Files[name]; exists {
			data = append([]byte{}, file.Data...)
		}
	}
	switch {
	case known:
	case !d.open:
		return nil, fmt.Errorf("%s is not among the approved files; run `agentbox trust`", path)
	case len(d.referred) == maxReferredFiles:
		return nil, fmt.Errorf("%s refers to more than %d files; merge some", project.ConfigDirName, maxReferredFiles)
	default:
		var err error
		if data, err = d.readReferred(path); err != nil {
			return nil, err
		}
		d.referred[path] = data
	}
	if data == nil {
		return nil, &fs.PathError{Op: project.ConfigDirName + " refers to", Path: path, Err: fs.ErrNotExist}
	}
	return data, nil
}

func (d *Definition) configName(path string) (string, bool) {
	if dir := d.project.ConfigDir(); path != dir && hostpath.Contains(dir, path) {
		return path[len(dir)+1:], true
	}
	return "", false
}

// readReferred returns nil for a file that is absent.
func (d *Definition) readReferred(path string) ([]byte, error) {
	if err := RefuseLinks(path, d.writable()); err != nil {
		return nil, err
	}
	data, _, err := plainfile.Read(os.OpenFile, path, os.O_RDONLY, maxReferredBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, plainfile.ErrOther):
		return nil, fmt.Errorf("%s refers to %s, which is not a regular file; name a file there, or mount it under `volumes`", project.ConfigDirName, path)
	case err != nil:
		return nil, fmt.Errorf("cannot read a file that %s refers to: %w", project.ConfigDirName, err)
	case len(data) > maxReferredBytes:
		return nil, fmt.Errorf("%s refers to %s, which is larger than %d MiB; mount it under `volumes` instead", project.ConfigDirName, path, maxReferredBytes>>20)
	}
	return data, nil
}

// writable lists the host folders that every sandbox of the project can write.
func (d *Definition) writable() []string {
	var dirs []string
	for _, p := range slices.Compact([]project.Project{d.project, d.checkout}) {
		dirs = append(dirs, p.Root, hostpath.RealPath(d.state.Project(p.ID).Home()))
	}
	return dirs
}

// stage puts content where Compose and the engine, which insist on a file, can read it and no sandbox can write it.
func (d *Definition) stage(data []byte) (string, error) {
	s := storeOf(d.state, d.project)
	name, err := s.keep(data)
	return s.path(name), err
}

// digests describes the definition as an approval does.
func (d *Definition) digests() approval {
	a := approval{Files: map[string]string{}, Referred: map[string]string{}, Complete: true}
	for name, file := range d.Config.Files {
		a.Files[name] = digest(file.Data)
	}
	for path, data := range d.referred {
		if a.Referred[path] = ""; data != nil {
			a.Referred[path] = digest(data)
		}
	}
	return a
}
