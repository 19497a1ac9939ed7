package agenthome

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
)

// hostPath returns where the host's agent keeps what a sandbox has at ~/name.
func (h *home) hostPath(name string) string {
	for from := range h.agent.Moved {
		if to := h.movedTo(from); to != "" && (name == from || strings.HasPrefix(name, from+"/")) {
			return to + name[len(from):]
		}
	}
	return filepath.Join(h.Home, name)
}

func (h *home) movedTo(from string) string {
	variable, rest, _ := strings.Cut(h.agent.Moved[from][1:], "/")
	if dir := h.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, rest)
	}
	return ""
}

// sandboxPaths rewrites the paths in text that point into a moved folder.
func (h *home) sandboxPaths(text string) string {
	for from := range h.agent.Moved {
		if to := h.movedTo(from); to != "" {
			text = strings.ReplaceAll(text, to+"/", filepath.Join(h.Home, from)+"/")
		}
	}
	return text
}

// openHost returns a root and the name in it of a path on the host. It follows the user's
// own links, as into a dotfiles folder, but no link that a sandbox could have written.
func (h *home) openHost(path string) (root *os.Root, name string, err error) {
	const maxLinks = 40
	dir, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(dir, rest[0])
		if _, err := os.Lstat(next); err != nil {
			return nil, "", err
		}
		target, err := os.Readlink(next)
		if err != nil && len(rest) > 1 && !h.sandboxWrites(next) {
			dir, rest = next, rest[1:]
			continue
		} else if err != nil {
			if len(rest) > 1 { // from here on, the root keeps links from leading out
				dir, rest = next, rest[1:]
			}
			break
		}
		if links++; links > maxLinks {
			return nil, "", fmt.Errorf("%s is a loop of links", path)
		}
		if filepath.IsAbs(target) {
			dir = "/"
		}
		rest = append(strings.Split(strings.TrimRight(target, "/"), "/"), rest[1:]...)
	}
	name = filepath.Join(append([]string{"."}, rest...)...)
	if root, err = os.OpenRoot(dir); err != nil {
		return nil, "", err
	}
	// A link to another of the project's files could show one that is hidden from the sandbox.
	for parent := name; parent != "."; parent = filepath.Dir(parent) {
		if _, err := root.Readlink(parent); err == nil {
			_ = root.Close()
			return nil, "", fmt.Errorf("%s is a link that a sandbox could have written", filepath.Join(dir, parent))
		}
	}
	return root, name, nil
}

// sandboxWrites reports whether dir is the top of a folder that some sandbox can write to.
func (h *home) sandboxWrites(dir string) bool {
	if dir == h.Project.Root || dir == h.homes {
		return true
	}
	if _, err := os.Lstat(filepath.Join(dir, project.ConfigDirName)); err != nil || hostpath.Contains(dir, h.Home) {
		return false
	}
	_, err := project.At(dir, h.State)
	return err == nil
}
