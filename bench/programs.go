package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

func init() {
	measurements["create"] = measureCreate
	measurements["upload"] = measureUpload
}

// withProgramSandbox gives use a sandbox's id, and its image.
func (w *workspace) withProgramSandbox(use func(id, image string) error) error {
	id, err := w.createSandbox()
	if err != nil {
		return err
	}
	image, err := w.output("docker", "inspect", "--format", "{{.Config.Image}}", "agentbox-"+id)
	if err == nil {
		err = use(id, strings.TrimSpace(string(image)))
	}
	return errors.Join(err, w.killSandboxes())
}

func (w *workspace) createSandbox() (string, error) {
	id, err := w.output(w.agentbox(), "sandbox", "create", "--timeout", "1800")
	return strings.TrimSpace(string(id)), err
}

func (w *workspace) killSandboxes() error {
	_, err := w.output(w.agentbox(), "sandbox", "kill", "--all")
	return errors.Join(err, w.pause(calm))
}

func measureCreate(w *workspace) (rows []row, err error) {
	ours := &contender{run: func() error {
		id, err := w.createSandbox()
		if err == nil {
			_, err = w.output(w.agentbox(), "sandbox", "exec", id, "--", "true")
		}
		return err
	}}
	err = w.withProgramSandbox(func(_, image string) error {
		docker := w.contender("docker", "run", "--rm", image, "true")
		if err := w.race(w.killSandboxes, ours, docker); err != nil {
			return err
		}
		rows = []row{compare("`sandbox create` and `exec`, against `docker run --rm`", ours.timings, docker.timings, 0.5)}
		return nil
	})
	return rows, err
}

const uploadScript = `
head -c 1G /dev/urandom >~/large
mkdir ~/many && cd ~/many && mkdir {1..100}
for file in {1..100}/{1..100}.txt; do printf '%1000s' $file >$file; done`

// uploadRounds is low, as each round writes 2 GiB.
const uploadRounds = 5

func measureUpload(w *workspace) (rows []row, err error) {
	if _, err := w.output("/bin/bash", "-ec", uploadScript); err != nil {
		return nil, err
	}
	defer os.Remove(w.home + "/large")
	few := *w
	few.rounds = min(w.rounds, uploadRounds)
	err = w.withProgramSandbox(func(id, _ string) error {
		empty := w.contender(w.agentbox(), "sandbox", "exec", id, "--", "rm -rf /copy; sync -f /")
		for _, source := range []struct{ what, path string }{{"1 GiB", w.home + "/large"}, {"10,000 files", w.home + "/many"}} {
			var peak int64
			ours := &contender{run: func() error {
				upload := w.command(w.agentbox(), "sandbox", "upload", id, source.path, "/copy")
				if out, err := upload.CombinedOutput(); err != nil {
					return fmt.Errorf("%w: %s", err, out)
				}
				peak = max(peak, upload.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
				return nil
			}}
			docker := w.contender("docker", "cp", source.path, "agentbox-"+id+":/copy")
			if err := few.race(empty.run, ours, docker); err != nil {
				return err
			}
			what := fmt.Sprintf("Upload of %s, against `docker cp` (%d runs; the command's peak memory: %s)", source.what, few.rounds, megabytes(peak))
			rows = append(rows, compare(what, ours.timings, docker.timings, 1))
		}
		return nil
	})
	return rows, err
}
