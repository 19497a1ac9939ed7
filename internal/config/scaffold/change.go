package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// tempName is one that project.ReadConfig skips, so what a killed command leaves is harmless.
const tempName = ".#agentbox"

// Outcome is what a command did to one folder.
type Outcome struct {
	Written, Removed []string
	// Saved names the user's files that were copied to Backup first.
	Saved  []string
	Backup string
}

// Changed reports whether any file was touched.
func (o Outcome) Changed() bool { return len(o.Written)+len(o.Removed) > 0 }

// change turns one content of a folder into another.
type change struct {
	Outcome
	have, want Files
}

// plan writes what differs in want, and removes the managed files that are not in it.
func plan(have, want Files, alsoRemove ...string) *change {
	c := &change{have: have, want: want}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if old, exists := have[name]; !exists || !bytes.Equal(old.Data, want[name].Data) {
			c.Written = append(c.Written, name)
		}
	}
	for _, file := range have.managed() {
		alsoRemove = append(alsoRemove, file.name)
	}
	slices.Sort(alsoRemove)
	c.Removed = slices.DeleteFunc(slices.Compact(alsoRemove), func(name string) bool { _, stays := want[name]; return stays })
	for _, name := range slices.Concat(c.Written, c.Removed) {
		if old, exists := have[name]; exists && Edited(old.Data) {
			c.Saved = append(c.Saved, name)
		}
	}
	return c
}

// steps are ordered so that a kill after any of them loses nothing, and the same
// command finishes the work. `run` refuses the folder until the last, which concerns a core file.
func (c *change) steps(root *os.Root, backup func(Files) (string, error)) []func() error {
	steps := []func() error{func() (err error) {
		saved := Files{}
		for _, name := range c.Saved {
			saved[name] = c.have[name]
		}
		c.Backup, err = backup(saved)
		return err
	}}
	for _, name := range coreLast(c.Written) {
		steps = append(steps, func() error { return write(root, name, c.want[name]) })
	}
	for _, name := range coreLast(c.Removed) {
		steps = append(steps, func() error { return root.Remove(name) })
	}
	return steps
}

// apply makes the change in root. The label names the backup.
func (c *change) apply(root *os.Root, st state.Dir, label string) error {
	for _, step := range c.steps(root, func(files Files) (string, error) { return backUp(st, label, files) }) {
		if err := step(); err != nil {
			if c.Backup != "" {
				err = fmt.Errorf("%w (your edited files are saved in %s)", err, c.Backup)
			}
			return fmt.Errorf("cannot update %s: %w", root.Name(), err)
		}
	}
	return nil
}

func coreLast(names []string) []string {
	rank := func(name string) int {
		if strings.HasPrefix(name, coreKind+".v") {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

func write(root *os.Root, name string, file project.File) error {
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(tempName)); err != nil {
		return err
	}
	temp, err := root.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = temp.Write(file.Data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = root.Rename(tempName, name)
	}
	if err != nil {
		_ = root.Remove(tempName)
	}
	return err
}

// backUp copies files to a new folder and returns its path, or "" if there are none.
func backUp(st state.Dir, label string, files Files) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	if err := os.MkdirAll(st.Backups(), 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(st.Backups(), time.Now().Format("2006-01-02-150405-")+label+"-")
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for name, file := range files {
		if err := write(root, name, file); err != nil {
			return "", fmt.Errorf("cannot back up to %s: %w", filepath.Join(dir, name), err)
		}
	}
	return dir, nil
}
