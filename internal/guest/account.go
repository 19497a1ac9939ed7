//go:build linux

package guest

import (
	"cmp"
	"fmt"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

func (g *guest) account(name string) (wire.User, error) {
	if name == "" && g.config.AsRoot {
		name = wire.Root
	}
	switch name {
	case "", g.config.User.Name:
		return g.config.User, nil
	case wire.Root:
		return wire.User{Name: wire.Root, Home: "/root"}, nil
	}
	found, err := user.Lookup(name)
	if err != nil {
		return wire.User{}, fmt.Errorf("%w %s; add that user to the image, or leave the user out", wire.ErrNoUser, name)
	}
	uid, _ := strconv.Atoi(found.Uid)
	gid, _ := strconv.Atoi(found.Gid)
	return wire.User{UID: uid, GID: gid, Name: name, Home: found.HomeDir}, nil
}

// resolve makes a path absolute.
func (g *guest) resolve(path string, user wire.User) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(user.Home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cmp.Or(g.config.WorkDir, g.config.Project, user.Home), path)
}

// asUser does file work with a user's rights and ownership, so that a link in
// the sandbox cannot lead the guest to write where that user could not.
func asUser(user wire.User, work func() error) error {
	runtime.LockOSThread() // these ids belong to a thread
	defer runtime.UnlockOSThread()
	_, _ = unix.Setfsgid(user.GID), unix.Setfsuid(user.UID)
	defer func() { _, _ = unix.Setfsuid(0), unix.Setfsgid(0) }()
	return work()
}
