// Package hostcmd runs shell commands on the host, out of reach of what a sandbox wrote in a project.
package hostcmd

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// Shell prepares a script that runs outside the project at root, where a tool would
// read the sandbox's settings, and with no folder on PATH where it could plant a program.
func Shell(ctx context.Context, root string, environ []string, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "/bin/sh", "-c", script)
	command.Dir, command.Env = "/", slices.Clone(environ)
	for i, entry := range environ {
		if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			dirs := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return Steerable(root, dir) })
			command.Env[i] = "PATH=" + strings.Join(dirs, string(filepath.ListSeparator))
		}
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	// A program may leave a daemon behind that holds the pipes.
	command.WaitDelay = time.Second
	return command
}

// Steerable reports whether a sandbox of the project at root could decide what a
// path leads to: it is relative, or it or any parent really lies in the project.
func Steerable(root, path string) bool {
	path = filepath.Clean(path)
	return !filepath.IsAbs(path) || hostpath.Contains(root, hostpath.RealPath(path)) || path != "/" && Steerable(root, filepath.Dir(path))
}
