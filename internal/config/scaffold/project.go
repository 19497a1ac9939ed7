package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Read returns a project's .agentbox, which need not exist.
func Read(p project.Project) (Files, error) {
	if _, err := os.Lstat(p.ConfigDir()); errors.Is(err, fs.ErrNotExist) {
		return Files{}, nil
	}
	config, err := p.ReadConfig()
	return config.Files, err
}

// Install says what a project gets besides the managed files of the presets that it has.
type Install struct {
	Presets []string
	// UserFiles are written where the project has no such file.
	UserFiles Files
	// Force replaces the files of a newer agentbox.
	Force bool
}

// Install refreshes a project's managed files from the skeleton, and approves the bytes that it supplied.
func (s *Skeleton) Install(p project.Project, install Install) (Outcome, error) {
	have, err := Read(p)
	if err != nil {
		return Outcome{}, err
	}
	if err := have.checkNotNewer(p.ConfigDir()); err != nil && !install.Force {
		return Outcome{}, err
	}
	want, err := s.managedFiles(slices.Concat(have.Presets(), install.Presets))
	if err != nil {
		return Outcome{}, err
	}
	for name, file := range install.UserFiles {
		if _, exists := have[name]; !exists {
			want[name] = file
		}
	}
	c := plan(have, want)

	root, err := openConfigDir(p)
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot write %s: %w", p.ConfigDir(), err)
	}
	defer root.Close()
	// Approval comes first: after a kill, a second attempt could not tell a written file from a cloned one.
	approved := map[string][]byte{}
	for name, file := range want {
		approved[name] = append([]byte{}, file.Data...)
	}
	for _, name := range c.Removed {
		approved[name] = nil
	}
	if err := trust.Record(s.state, p, approved); err != nil {
		return Outcome{}, err
	}
	err = c.apply(root, s.state, backupLabel(p))
	return c.Outcome, err
}

func openConfigDir(p project.Project) (*os.Root, error) {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(project.ConfigDirName, 0o755); err != nil {
		return nil, err
	}
	return root.OpenRoot(project.ConfigDirName)
}

func backupLabel(p project.Project) string {
	return strings.TrimSuffix(strings.TrimPrefix(p.Name(), "agentbox-"), "-"+p.ID)
}

// Uninstall removes a project's .agentbox and its approval, after a backup of all that init cannot write again.
func Uninstall(st state.Dir, p project.Project, have Files) (backup string, err error) {
	var own Files
	if own, err = p.ReadLitter(); err != nil {
		return "", err
	}
	delete(own, tempName)
	for name, file := range have {
		if Edited(file.Data) {
			own[name] = file
		}
	}
	if backup, err = backUp(st, backupLabel(p), own); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return backup, err
	}
	defer root.Close()
	return backup, errors.Join(root.RemoveAll(project.ConfigDirName), trust.Forget(st, p))
}

// WithLines returns a list file with entries added at its end.
func WithLines(file project.File, lines []string) project.File {
	data := textfile.Decode(file.Data)
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	for _, line := range lines {
		data = append(data, line+"\n"...)
	}
	return project.File{Data: data}
}
