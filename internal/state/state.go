// Package state names what agentbox keeps on the host, outside any project.
package state

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir is the root of the user's state, usually ~/.agentbox.
type Dir string

// Locate returns $AGENTBOX_HOME, or else ~/.agentbox. It creates nothing.
func Locate() (Dir, error) {
	if dir := os.Getenv("AGENTBOX_HOME"); dir != "" {
		abs, err := filepath.Abs(dir)
		return Dir(abs), err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot find your home folder: %w; set HOME", err)
	}
	return Dir(filepath.Join(home, ".agentbox")), nil
}

// Path joins names to the root.
func (d Dir) Path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// Skeleton is the user's template for new projects.
func (d Dir) Skeleton() string { return d.Path("skeleton") }

// Bin holds <agent>/<version>/ and <agent>/current. Sandboxes see it read-only.
func (d Dir) Bin() string { return d.Path("bin") }

// Agents holds the user's own agent definitions.
func (d Dir) Agents() string { return d.Path("agents") }

// AgentFlags lists the arguments that go before the typed ones, per agent.
func (d Dir) AgentFlags() string { return d.Path("flags", "agent-flags") }

// Config is the user's config.yml.
func (d Dir) Config() string { return d.Path("config.yml") }

// Logins holds the agents' logins that all sandboxes share.
func (d Dir) Logins() string { return d.Path("logins") }

// Backups holds the user's files that a command replaced or removed.
func (d Dir) Backups() string { return d.Path("backups") }

// Cache names a file that can be deleted at any time while no sandbox runs.
func (d Dir) Cache(names ...string) string { return d.Path(append([]string{"cache"}, names...)...) }

// ProviderSecrets holds the keys of providers.
func (d Dir) ProviderSecrets() string { return d.Path("provider-secrets.yml") }

// Sandboxes holds a folder for each sandbox of a program.
func (d Dir) Sandboxes() string { return d.Path("sandboxes") }

// Sockets holds a folder per project with one socket per running sandbox.
func (d Dir) Sockets() string { return d.Path("run") }

// Worktrees holds the checkouts that `run --worktree` makes. It lies beside the
// state, which no sandbox may mount and a user may delete.
func (d Dir) Worktrees() string { return string(d) + "-worktrees" }

// Projects holds a folder per project, named by its id.
func (d Dir) Projects() string { return d.Path("projects") }

// Project is the state of one project.
func (d Dir) Project(id string) ProjectDir { return ProjectDir(filepath.Join(d.Projects(), id)) }

// ProjectDir holds one project's state. Only Home is writable from a sandbox.
type ProjectDir string

// Path joins names to the project's state folder.
func (p ProjectDir) Path(names ...string) string { return Dir(p).Path(names...) }

// Home is what the project's sandboxes see as $HOME. Its content is untrusted:
// open it with os.Root.
func (p ProjectDir) Home() string { return p.Path("home") }

// Checkpoints holds the states that `agentbox undo` returns to.
func (p ProjectDir) Checkpoints() string { return p.Path("checkpoints") }

// MergedConfig caches the merged Compose files, with the host's variables filled in.
func (p ProjectDir) MergedConfig() string { return p.Path("merged.json") }

// LastContainer caches the last request for a container, with its variables.
func (p ProjectDir) LastContainer() string { return p.Path("last-container.json") }

// GitCopies holds the git config and hooks that sandboxes see in place of the host's.
func (p ProjectDir) GitCopies() string { return p.Path("git", "copies") }

// RoutineCopies holds the agents' local settings that sandboxes see in place of the host's.
func (p ProjectDir) RoutineCopies() string { return p.Path("guard", "routine") }

// WorktreeOf holds the root of the project that this one is a worktree of.
func (p ProjectDir) WorktreeOf() string { return p.Path("worktree-of") }

// Detached holds what detached sessions left when they ended.
func (p ProjectDir) Detached() string { return p.Path("detached") }

// Doors holds the sockets at which the project's guests are expected. Its sandboxes have it read-only.
func (p ProjectDir) Doors() string { return p.Path("doors") }

// SupervisorLog receives what a supervisor could tell no session.
func (p ProjectDir) SupervisorLog() string { return p.Path("supervisor.log") }
