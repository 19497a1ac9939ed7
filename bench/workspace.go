package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// workspace is a user who is not root, with a scratch home and a project.
type workspace struct {
	options
	size
	ctx     context.Context
	results *table
	engine  api
	user    harness.User
	// scratch holds the binary, home and the baselines' files.
	scratch, home, dir string
	twin               twin
}

func newWorkspace(ctx context.Context, o options, at size, results *table) (w *workspace, err error) {
	w = &workspace{options: o, size: at, ctx: ctx, results: results, user: harness.DefaultUser()}
	if w.engine, err = dockerAPI(harness.DockerHost()); err != nil {
		return nil, err
	}
	if w.scratch, err = harness.ScratchDir(); err != nil {
		return nil, err
	}
	w.home = filepath.Join(w.scratch, "home")
	w.dir = filepath.Join(w.home, "project")
	return w, nil
}

func (w *workspace) binaryCopy() string { return filepath.Join(w.scratch, "agentbox") }

func (w *workspace) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.ctx, name, args...)
	cmd.Dir, cmd.Env = w.dir, harness.Environment(w.home, w.scratch)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.user.Credential()}
	return cmd
}

// output runs a command as the user and returns its stdout, trimmed.
func (w *workspace) output(name string, args ...string) (string, error) {
	out, err := w.command(name, args...).Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		err = fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(name), args[0], err, out, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (w *workspace) program(name string, args ...string) step {
	return func() error {
		_, err := w.output(name, args...)
		return err
	}
}

func (w *workspace) agentbox(args ...string) step { return w.program(w.binaryCopy(), args...) }
func (w *workspace) docker(args ...string) step   { return w.program("docker", args...) }
func (w *workspace) git(args ...string) step      { return w.program("git", args...) }

func (w *workspace) bash(script string, args ...any) step {
	argv := []string{"-ec", script, "bash"}
	for _, arg := range args {
		argv = append(argv, fmt.Sprint(arg))
	}
	return w.program("/bin/bash", argv...)
}

// sandbox is the project's running sandbox.
type sandbox struct {
	container  container
	supervisor int
}

// hold starts a sandbox, and keeps it up with one idle session until release.
func (w *workspace) hold() (release step, err error) {
	holder := w.command(w.binaryCopy(), "run", "--new", "--", "sh", "-c", "echo; exec cat")
	holder.Stderr = os.Stderr
	stdin, inErr := holder.StdinPipe()
	stdout, outErr := holder.StdoutPipe()
	if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
		return nil, err
	}
	release = steps(stdin.Close, holder.Wait)
	if _, err := bufio.NewReader(stdout).ReadByte(); err != nil {
		return nil, errors.Join(errors.New("the sandbox did not start"), release())
	}
	return release, nil
}

// withSandbox keeps a sandbox up while use runs.
func (w *workspace) withSandbox(use func(sandbox) error) (err error) {
	release, err := w.hold()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release(), w.settle()) }()
	listing, err := w.output(w.binaryCopy(), "ps", "--json")
	var running []harness.Sandbox
	if err != nil || json.Unmarshal([]byte(listing), &running) != nil || len(running) != 1 {
		return errors.Join(err, fmt.Errorf("`agentbox ps` does not list one sandbox: %s", listing))
	}
	box := sandbox{supervisor: running[0].Supervisor}
	if err := w.engine.call("GET", "/containers/"+running[0].ID+"/json", nil, &box.container); err != nil {
		return err
	}
	return use(box)
}

// calm is a pause for the work that the kernel and the engine go on with after a container.
const calm = 100 * time.Millisecond

// settle waits until no container of agentbox or of a baseline is left, so that no run pays for the previous one.
func (w *workspace) settle() error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		left, err := w.engine.containersBelow(w.scratch)
		if err != nil || len(left) == 0 {
			time.Sleep(calm)
			return err
		}
	}
	return errors.New("a container was not removed within a minute")
}

func (w *workspace) close() {
	if w.keep {
		status("kept: cd %s && HOME=%s %s run   # as uid %d", w.dir, w.home, w.binaryCopy(), w.user.UID)
		return
	}
	if err := errors.Join(w.engine.removeContainersBelow(w.scratch), w.settle(), w.engine.removeVolumesBelow(w.scratch), os.RemoveAll(w.scratch)); err != nil {
		status("%v", err)
	}
}
