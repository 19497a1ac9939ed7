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
	"strconv"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// workspace is a user who is not root, with a scratch home and a project.
type workspace struct {
	options
	ctx    context.Context
	engine engine
	user   harness.User
	// scratch holds the binary, home and the baselines' files.
	scratch, home, dir string
	projectID          string
	twin               twin
}

func newWorkspace(ctx context.Context, o options) (w *workspace, err error) {
	w = &workspace{options: o, ctx: ctx, user: harness.DefaultUser()}
	if w.engine, err = newEngine(harness.DockerHost()); err != nil {
		return nil, err
	}
	if w.scratch, err = harness.ScratchDir(); err != nil {
		return nil, err
	}
	w.home = filepath.Join(w.scratch, "home")
	w.dir = filepath.Join(w.home, "project")
	w.projectID = w.user.ProjectID(w.dir)
	return w, nil
}

// projectScript makes a repository with $1 source files, a folder to mask and a secret to hide.
const projectScript = `
git config --global user.name 'Test User'
git config --global user.email user@example.com
for ((i = 0; i < $1; i++)); do
	dir=src/part$((i / 100))/unit$((i / 10))
	[[ -d $dir ]] || mkdir -p $dir
	echo "export const n = $i" >$dir/file$i.js
done
echo '{}' >package.json
printf '%s\n' .env node_modules >.gitignore
echo TOKEN=marker >.env
git init -q && git add -A && git commit -qm Start`

func (w *workspace) makeProject() error {
	if out, err := exec.Command("install", "-m", "755", w.binary, w.agentbox()).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot copy the binary; run `make build`: %s", out)
	}
	for _, dir := range []string{w.home, w.dir} {
		if err := errors.Join(os.Mkdir(dir, 0o755), os.Chown(dir, w.user.UID, w.user.GID)); err != nil {
			return err
		}
	}
	initArgs := []string{"init", "--yes", "--preset=" + w.presets, "--no-agents"}
	if w.agents != "" {
		initArgs[len(initArgs)-1] = "--agent=" + w.agents
	}
	if _, err := w.output("/bin/bash", "-ec", projectScript, "bash", strconv.Itoa(w.files)); err != nil {
		return err
	}
	if _, err := w.output(w.agentbox(), initArgs...); err != nil {
		return err
	}
	return w.withSandbox(func(box sandbox) error {
		w.twin = w.twinOf(box.container)
		return nil
	})
}

func (w *workspace) agentbox() string { return filepath.Join(w.scratch, "agentbox") }

func (w *workspace) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.ctx, name, args...)
	cmd.Dir, cmd.Env = w.dir, harness.Environment(w.home, w.scratch)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.user.Credential()}
	return cmd
}

// output runs a command as the user and returns its stdout.
func (w *workspace) output(name string, args ...string) ([]byte, error) {
	out, err := w.command(name, args...).Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(name), args[0], err, exit.Stderr)
	}
	return out, err
}

// sandbox is the project's running sandbox.
type sandbox struct {
	container  container
	supervisor int
}

// withSandbox keeps a sandbox up, with one idle session, while use runs.
func (w *workspace) withSandbox(use func(sandbox) error) (err error) {
	holder := w.command(w.agentbox(), "run", "--", "sh", "-c", "echo; exec cat")
	holder.Stderr = os.Stderr
	stdin, inErr := holder.StdinPipe()
	stdout, outErr := holder.StdoutPipe()
	if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stdin.Close(), holder.Wait(), w.settle()) }()
	if _, err := bufio.NewReader(stdout).ReadByte(); err != nil {
		return errors.New("the sandbox did not start")
	}
	listing, err := w.output(w.agentbox(), "ps", "--json")
	var running []harness.Sandbox
	if err != nil || json.Unmarshal(listing, &running) != nil || len(running) != 1 {
		return errors.Join(err, fmt.Errorf("`agentbox ps` does not list one sandbox: %s", listing))
	}
	box := sandbox{supervisor: running[0].Supervisor}
	if err := w.engine.call("GET", "/containers/"+running[0].ID+"/json", nil, &box.container); err != nil {
		return err
	}
	return use(box)
}

// calm is a pause for the work that the kernel and the engine go on with after a command.
const calm = 100 * time.Millisecond

// settle waits until no container of agentbox or of a baseline is left, so that no run pays for the previous one.
func (w *workspace) settle() error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		left, err := w.engine.countContainers(w.label())
		if err != nil || left == 0 {
			time.Sleep(calm)
			return err
		}
	}
	return errors.New("a container was not removed within a minute")
}

func (w *workspace) close() {
	if w.keep {
		status("kept: cd %s && HOME=%s %s run   # as uid %d", w.dir, w.home, w.agentbox(), w.user.UID)
		return
	}
	if err := errors.Join(w.settle(), w.engine.removeVolumes(w.label()), os.RemoveAll(w.scratch)); err != nil {
		status("%v", err)
	}
}
