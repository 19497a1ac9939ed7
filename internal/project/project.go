// Package project finds the project that a command runs in, and reads its .agentbox folder.
package project

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// ConfigDirName is the folder that marks a project's root.
const ConfigDirName = ".agentbox"

// ErrNotFound means that no folder at or above the start has a .agentbox.
var ErrNotFound = errors.New("no .agentbox folder here or above: run `agentbox init` in the project's root")

// Project is a folder that sandboxes mount.
type Project struct {
	// Root is the real path, with no links in it.
	Root string
	// ID is a hash of Root and the user's id.
	ID string
	// MainRoot is set for a linked worktree that inherits from the project at that path.
	MainRoot string
}

// At returns the project rooted at dir, whether or not it has been set up.
// It refuses a folder whose mount would expose the user's home or state.
func At(dir string, st state.Dir) (Project, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return Project{}, fmt.Errorf("cannot open the project's folder: %w", err)
	}
	if why := exposes(root, st); why != "" {
		return Project{}, fmt.Errorf("%s cannot be a project, because %s; change to a project's own folder", root, why)
	}
	return Project{Root: root, ID: idOf(root), MainRoot: mainRootOf(root, st)}, nil
}

func idOf(root string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s", os.Getuid(), root))
	return hex.EncodeToString(sum[:6])
}

// Find returns the nearest project at or above dir.
func Find(dir string, st state.Dir) (Project, error) {
	for dir = hostpath.RealPath(dir); ; dir = filepath.Dir(dir) {
		if (hostpath.Exists(filepath.Join(dir, ConfigDirName)) || mainRootOf(dir, st) != "") && exposes(dir, st) == "" {
			return At(dir, st)
		}
		if dir == filepath.Dir(dir) {
			return Project{}, ErrNotFound
		}
	}
}

// ConfigDir is the project's .agentbox folder. A worktree is defined by that of Main.
func (p Project) ConfigDir() string { return filepath.Join(p.Root, ConfigDirName) }

// Name is the Compose project's name, and the prefix of its containers and volumes.
func (p Project) Name() string {
	const maxWords = 4
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(p.Root)), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	words = append([]string{"agentbox"}, words[:min(len(words), maxWords)]...)
	return strings.Join(append(words, p.ID), "-")
}

func exposes(root string, st state.Dir) string {
	home, _ := os.UserHomeDir()
	stateDir := hostpath.RealPath(string(st))
	switch {
	case root == "/":
		return "it is the whole machine"
	case home != "" && root == hostpath.RealPath(home):
		return "it is your home folder"
	case home != "" && hostpath.Contains(root, hostpath.RealPath(home)):
		return "it contains your home folder"
	case hostpath.Contains(root, stateDir):
		return "it contains " + string(st)
	case hostpath.Contains(stateDir, root):
		return "it is part of " + string(st)
	}
	return ""
}
