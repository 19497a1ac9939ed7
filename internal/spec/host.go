package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Host is everything outside the project's files that a spec depends on.
type Host struct {
	State  state.Dir
	User   wire.User
	Engine engine.Facts
	Umask  int
	// Guest is the path of the guest's binary.
	Guest string
	// TracksConfig is true if git tracks a file in .agentbox.
	TracksConfig bool
}

// umask can only be read by setting it, so that happens before any other work.
var umask = func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
}()

// Survey describes this machine.
func Survey(ctx context.Context, st state.Dir, p project.Project, facts engine.Facts) (Host, error) {
	home, err := os.UserHomeDir()
	if home = filepath.Clean(home); err != nil || !filepath.IsAbs(home) || home == "/" {
		return Host{}, fmt.Errorf("HOME is %q, and the sandbox needs a home folder at that path; set HOME to your own folder", os.Getenv("HOME"))
	}
	user := wire.User{UID: os.Getuid(), GID: os.Getgid(), Name: cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME")), Home: home}
	if facts.Rootless {
		// Only the container's root maps to the caller. Sessions still hold no capabilities.
		user.UID, user.GID = 0, 0
	}
	switch {
	case user.UID == 0:
		user.Name = "root"
	case user.Name == "root" || !regexp.MustCompile(`^[A-Za-z_][\w.-]{0,31}$`).MatchString(user.Name):
		user.Name = "agent"
	}
	tracked, err := hostgit.Tracked(ctx, st.Project(p.ID), p.Root, project.ConfigDirName)
	if err != nil && !errors.Is(err, hostgit.ErrNoGit) {
		return Host{}, err
	}
	return Host{State: st, User: user, Engine: facts, Umask: umask, Guest: guestbin.Path(st, facts.Arch), TracksConfig: tracked[project.ConfigDirName] != ""}, nil
}
