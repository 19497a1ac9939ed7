package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// twin describes a plain container with a sandbox's image, mounts, user and folder, for the baselines to run.
type twin struct {
	image, user, dir string
	mounts           []mount
	// compose is the command line that reads the twin as a Compose file, if Compose is installed.
	compose []string
}

// mount has the field names of the engine's API.
type mount struct {
	Type, Source, Target string
	ReadOnly             bool
}

func (w *workspace) twinOf(sandbox container) twin {
	t := twin{
		image: sandbox.Config.Image, user: fmt.Sprintf("%d:%d", w.user.UID, w.user.GID), dir: w.dir,
	}
	for _, m := range sandbox.Mounts {
		if m.Type == "volume" {
			m.Source = m.Name
		}
		t.mounts = append(t.mounts, mount{Type: m.Type, Source: m.Source, Target: m.Destination, ReadOnly: !m.RW})
	}
	return t
}

// label marks the containers of agentbox and of the baselines alike.
func (w *workspace) label() string { return pathLabel + "=" + w.twin.dir }

// runTwin runs a command in a new twin, with more flags for `docker run`.
func (w *workspace) runTwin(flags []string, argv ...string) step {
	t := w.twin
	args := []string{"run", "--rm", "--user", t.user, "--workdir", t.dir, "--label", w.label()}
	for _, m := range t.mounts {
		args = append(args, "--mount", fmt.Sprintf("type=%s,source=%s,target=%s,readonly=%t", m.Type, m.Source, m.Target, m.ReadOnly))
	}
	return w.docker(slices.Concat(args, flags, []string{t.image}, argv)...)
}

// twinName is the name of the Compose project, and of a twin that keeps running.
func (w *workspace) twinName() string { return "bench-" + filepath.Base(w.scratch) }

func (w *workspace) startTwin() step {
	return w.runTwin([]string{"--detach", "--name", w.twinName(), "--env", "HOME=" + w.home}, "sleep", "1d")
}

func (w *workspace) removeTwin() step { return w.docker("rm", "--force", w.twinName()) }

// withBoth keeps a sandbox and its twin up while use runs.
func (w *workspace) withBoth(use func() error) error {
	return w.withSandbox(func(sandbox) error {
		if err := w.startTwin()(); err != nil {
			return err
		}
		// Through the API, which also works after Ctrl-C.
		return errors.Join(use(), w.engine.call("DELETE", "/containers/"+w.twinName()+"?force=1", nil, nil))
	})
}

// inBoth is the job of running a command in the sandbox, and in its twin.
func (w *workspace) inBoth(what string, argv ...string) job {
	return versus(what, w.agentbox(append([]string{"run", "--"}, argv...)...), "`docker exec`", w.docker(append([]string{"exec", w.twinName()}, argv...)...))
}

type object = map[string]any

// composeCommand writes the twin as a Compose file, and returns the command line that reads it.
func (w *workspace) composeCommand() ([]string, error) {
	t := w.twin
	var mounts []object
	volumes := object{}
	for _, m := range t.mounts {
		mounts = append(mounts, object{"type": m.Type, "source": m.Source, "target": m.Target, "read_only": m.ReadOnly})
		if m.Type == "volume" {
			volumes[m.Source] = object{"external": true}
		}
	}
	service := object{"image": t.image, "user": t.user, "working_dir": t.dir, "labels": []string{w.label()}, "volumes": mounts}
	text, err := json.Marshal(object{"name": w.twinName(), "services": object{"twin": service}, "volumes": volumes})
	if err != nil {
		return nil, err
	}
	file := filepath.Join(w.scratch, "compose.json")
	if err := os.WriteFile(file, text, 0o644); err != nil {
		return nil, err
	}
	if _, err := w.output("docker", "compose", "version"); err == nil {
		return []string{"docker", "compose", "-f", file}, nil
	}
	if _, err := exec.LookPath("docker-compose"); err != nil {
		status("neither `docker compose` nor docker-compose is installed, so their rows are left out")
		return nil, nil //nolint:nilerr // Compose is optional
	}
	return []string{"docker-compose", "-f", file}, nil
}

func (w *workspace) compose(args ...string) step {
	return w.program(w.twin.compose[0], slices.Concat(w.twin.compose[1:], args)...)
}

// createAndStart is the least that any tool must ask of the engine: no process to launch, no network, no output.
func (w *workspace) createAndStart() error {
	t := w.twin
	request := object{
		"Image": t.image, "Cmd": []string{"true"}, "User": t.user, "WorkingDir": t.dir,
		"Labels": object{pathLabel: t.dir}, "NetworkDisabled": true,
		"HostConfig": object{"Mounts": t.mounts, "NetworkMode": "none", "AutoRemove": true, "LogConfig": object{"Type": "none"}},
	}
	var created struct{ ID string }
	if err := w.engine.call("POST", "/containers/create", request, &created); err != nil {
		return err
	}
	return w.engine.call("POST", "/containers/"+created.ID+"/start", nil, nil)
}
