//go:build linux

package guest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	statusNotExecutable = 126
	statusNotFound      = 127
)

var errProcessLimit = errors.New("the sandbox is at its process limit")

func (g *guest) spawn(request wire.Exec, user wire.User, files *stdio) (*child, error) {
	env := g.environment(request, user)
	if name, set := env["TERM"]; set && !knownTerminal(name) {
		env["TERM"] = "xterm-256color"
	}
	dir := g.resolve(string(request.Dir), user)
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cannot start in a folder that the sandbox lacks, or masks: %w; start from another", err)
	}
	env["PWD"] = dir

	argv := request.Argv
	if len(argv) == 0 {
		argv = []string{loginShell(), "-l"}
	}
	path, err := g.lookPath(argv[0], env["PATH"], dir)
	if err != nil {
		return nil, err
	}
	attributes := &syscall.ProcAttr{Dir: dir, Env: env.list(), Files: files.childEnds[:], Sys: &syscall.SysProcAttr{
		Setsid:      true,
		Credential:  &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID), Groups: g.groups},
		AmbientCaps: g.powers.granted,
	}}
	if terminal := request.Terminal; terminal != nil {
		attributes.Sys.Setctty = true
		attributes.Sys.Ctty = slices.Index([]bool{terminal.Stdin, terminal.Stdout, terminal.Stderr}, true)
	}
	if files.isJob() {
		path, argv = wire.GuestPath, append([]string{wire.GuestPath, jobMode, path}, argv...)
	}

	onThread := g.powers.confined
	if g.isRoot(request) {
		onThread = func(job func()) { job() }
	}
	m := unmarked
	if request.Timeout > 0 {
		m = newMark()
	}
	process, err := g.children.start(m, func() (pid int, err error) {
		if mask := g.config.Umask; mask != nil && request.User != wire.Root {
			defer syscall.Umask(syscall.Umask(*mask))
		}
		onThread(func() { pid, err = forkExec(path, argv, attributes) })
		return pid, err
	})
	switch {
	case errors.Is(err, errProcessLimit) && g.config.Project == "":
		err = fmt.Errorf("%w; wait for its commands to end, or kill some", err)
	case errors.Is(err, errProcessLimit):
		err = fmt.Errorf("%w; end the runaway session, or raise pids_limit in .agentbox/local.yml", err)
	case err == nil:
		// When memory runs out, the kernel should pick any session's process before the guest.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", process.pid), []byte("200"), 0)
	}
	return process, err
}

// isRoot tells the sandbox's root from a user whose id is 0, as on a rootless engine.
func (g *guest) isRoot(request wire.Exec) bool {
	return request.User == wire.Root || request.User == "" && g.config.AsRoot
}

func (g *guest) environment(request wire.Exec, user wire.User) environment {
	account := []string{"HOME=" + user.Home, "USER=" + user.Name, "LOGNAME=" + user.Name, "SHELL=" + loginShell()}
	env := environ(os.Environ(), account, g.config.Env, request.Env)
	if _, set := env["BROWSER"]; !set && g.config.Project != "" { // with no display, claude opens a URL only if this is set
		env["BROWSER"] = filepath.Join(launcherDir, openerName)
	}
	if !g.isRoot(request) { // the versions that the project pins, and what the user installed
		env["PATH"] = user.Home + "/.local/share/mise/shims:" + user.Home + "/.local/bin:" + env["PATH"]
	}
	return env
}

// forkExec starts a program as a shell would, with a shell's statuses for a failure.
func forkExec(path string, argv []string, attributes *syscall.ProcAttr) (int, error) {
	pid, err := syscall.ForkExec(path, argv, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", path}, argv[1:]...), attributes)
	}
	switch {
	case err == nil:
		return pid, nil
	case errors.Is(err, syscall.EAGAIN):
		return 0, fmt.Errorf("cannot run %s: %w", argv[0], errProcessLimit)
	case errors.Is(err, syscall.ENOENT):
		return 0, &wire.RemoteError{Status: statusNotFound, Message: fmt.Sprintf("cannot run %s: %v", argv[0], err)}
	}
	return 0, &wire.RemoteError{Status: statusNotExecutable, Message: fmt.Sprintf("cannot run %s: %v", argv[0], err)}
}

// lookPath is exec.LookPath for another process's PATH and folder.
func (g *guest) lookPath(name, searchPath, workDir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(workDir, dir)
		}
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	next := "add its Debian package to x-agentbox.packages in .agentbox/local.yml"
	if g.config.Project == "" {
		next = "install it there, or use an image that has it"
	}
	return "", &wire.RemoteError{Status: statusNotFound, Message: name + ": command not found in the sandbox; " + next}
}

// knownTerminal reports whether the image describes a terminal type. Newer terminals bring their own descriptions.
func knownTerminal(name string) bool {
	return name == "" || name == "dumb" || slices.ContainsFunc([]string{"/etc", "/lib", "/usr/share"}, func(prefix string) bool {
		_, err := os.Stat(filepath.Join(prefix, "terminfo", name[:1], name))
		return err == nil
	})
}

type environment map[string]string

// environ merges lists of NAME=VALUE. Later entries win.
func environ(lists ...[]string) environment {
	env := environment{}
	for _, entry := range slices.Concat(lists...) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func (e environment) list() []string {
	list := slices.Sorted(maps.Keys(e))
	for i, name := range list {
		list[i] = name + "=" + e[name]
	}
	return list
}
