//go:build linux

package guest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

func (g *guest) boot(config wire.Boot) (wire.Booted, error) {
	if g.booted.Swap(true) {
		return wire.Booted{}, errors.New("the sandbox has booted already")
	}
	g.config = config
	if _, err := os.Stat(filepath.Join(config.Project, ".agentbox")); config.Project != "" && err != nil {
		return wire.Booted{}, fmt.Errorf("the Docker engine does not see the files in %s (%w); share that folder with its virtual machine, or use a local engine", config.Project, err)
	}

	var booted wire.Booted
	warn := func(consequence string, err error) {
		if err != nil {
			booted.Warnings = append(booted.Warnings, fmt.Sprintf("%s: %v", consequence, err))
		}
	}
	if config.Unplug {
		warn("only the cluster's NetworkPolicy keeps the sandbox off its network", unplug())
	}
	var networkErr error
	var network sync.WaitGroup
	if !config.OwnNetwork {
		network.Go(func() { networkErr = g.startNetwork() })
	}
	warn("your user has no name in the sandbox", addAccount(config))
	warn("some settings are missing in the sandbox", writeFiles(config.Files))
	if config.Project != "" {
		warn("agents are not on PATH", g.startLaunchers())
	} else {
		warn("the sandbox's folders are missing", makeFolders(config))
	}
	for _, volume := range config.Volumes {
		warn(volume+" may not be writable", adoptVolume(volume, config.User))
	}
	network.Wait()
	warn("the sandbox has no outbound connections", networkErr)

	groups, err := os.Getgroups()
	if err != nil {
		return booted, err
	}
	for _, group := range groups {
		if group != 0 { // the others come from group_add
			g.groups = append(g.groups, uint32(group))
		}
	}
	if g.powers, err = limitPowers(config); err != nil {
		return booted, fmt.Errorf("cannot drop the sandbox's capabilities: %w", err)
	}
	go reserveThreads()
	return booted, nil
}

// makeFolders gives an image the folders and the root that a project's sandbox has as mounts, or can count on.
func makeFolders(config wire.Boot) error {
	failures := []error{os.MkdirAll("/root", 0o700)}
	if _, err := user.LookupId("0"); err != nil {
		failures = append(failures, addAccount(wire.Boot{User: wire.User{Name: wire.Root, Home: "/root"}}))
	}
	if os.Mkdir("/tmp", 0o700) == nil {
		failures = append(failures, os.Chmod("/tmp", os.ModeSticky|0o777))
	}
	for _, dir := range []string{config.User.Home, config.WorkDir} {
		if _, err := os.Stat(dir); dir != "" && err != nil {
			failures = append(failures, os.MkdirAll(dir, 0o755), os.Chown(dir, config.User.UID, config.User.GID))
		}
	}
	return errors.Join(failures...)
}

// adoptVolume gives an empty volume, which Docker creates as root's, to the user.
func adoptVolume(path string, user wire.User) error {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, err := dir.Readdirnames(1); !errors.Is(err, io.EOF) {
		return err
	}
	return dir.Chown(user.UID, user.GID)
}

func writeFiles(files []wire.File) error {
	var failures []error
	for _, file := range files {
		failures = append(failures, writeFile(file))
	}
	return errors.Join(failures...)
}

// writeFile replaces a file by rename, and does not sync: opening the image's
// copy for writing would make the overlay copy it and wait for the disk.
func writeFile(file wire.File) error {
	if file.Append {
		existing, _ := os.ReadFile(file.Path)
		file.Data = append(existing, file.Data...)
	}
	dir := filepath.Dir(file.Path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	temp, err := createPart(dir)
	if err != nil {
		return err
	}
	if _, err = temp.Write(file.Data); err == nil && (file.UID != 0 || file.GID != 0) {
		err = temp.Chown(file.UID, file.GID)
	}
	if err = errors.Join(err, temp.Chmod(cmp.Or(file.Mode, 0o644)), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), file.Path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

func addAccount(config wire.Boot) error {
	user := config.User
	files := []wire.File{
		withEntry("/etc/passwd", user.Name, "x", fmt.Sprint(user.UID), fmt.Sprint(user.GID), "", user.Home, loginShell()),
		withEntry("/etc/group", user.Name, "x", fmt.Sprint(user.GID), ""),
	}
	if config.Sudo {
		shadow := withEntry("/etc/shadow", user.Name, "*", "20000", "0", "99999", "7", "", "", "")
		shadow.Mode = 0o640
		rule := fmt.Appendf(nil, "#%d ALL=(ALL:ALL) NOPASSWD: ALL\n", user.UID)
		files = append(files, shadow, wire.File{Path: "/etc/sudoers.d/agentbox", Data: rule, Mode: 0o440})
	}
	return writeFiles(files)
}

// withEntry puts an entry first in an account file, where it wins over any with the same name or id.
func withEntry(path string, fields ...string) wire.File {
	for i, field := range fields {
		fields[i] = strings.NewReplacer(":", "_", "\n", "_").Replace(field)
	}
	existing, _ := os.ReadFile(path) // an image need not have one
	return wire.File{Path: path, Data: append([]byte(strings.Join(fields, ":")+"\n"), existing...)}
}

func loginShell() string {
	if _, err := os.Stat("/bin/bash"); err == nil {
		return "/bin/bash"
	}
	return "/bin/sh"
}
