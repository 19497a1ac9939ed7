package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/image"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/supervisor"
)

const needsEngine = "needs the engine"

func (e *exam) checkEngine(ctx context.Context) Check {
	connected, err := engine.Connect(ctx)
	if err != nil {
		return failed(err, "check that the engine runs")
	}
	if e.facts, err = connected.AskFacts(ctx); err != nil {
		_ = connected.Close()
		return failed(err, "restart the engine")
	}
	e.engine = connected
	return passed("%s %s, %s, %s, at %s",
		map[bool]string{true: "Podman", false: "Docker"}[e.facts.Podman], e.facts.Version,
		map[bool]string{true: "rootless", false: "rootful"}[e.facts.Rootless], e.facts.Arch, connected.Endpoint())
}

func (e *exam) checkLimits(context.Context) Check {
	if e.engine == nil {
		return skipped(needsEngine)
	}
	if lacking := e.facts.MissingLimits(); lacking != "" {
		return Check{Status: Warning, Detail: "the engine cannot limit a sandbox's " + lacking, Fix: engine.LimitsAdvice}
	}
	return passed("the engine limits memory and processes")
}

func (e *exam) checkConfig(ctx context.Context) Check {
	dir, err := filepath.Abs(e.dir)
	if err == nil {
		e.project, err = project.Find(dir, e.state)
	}
	if errors.Is(err, project.ErrNotFound) {
		return skipped("this folder is in no project")
	}
	var config project.Config
	if err == nil {
		config, err = e.project.ReadConfig()
	}
	if err == nil {
		err = config.CheckVersion()
	}
	if err != nil {
		return failed(err, "run `agentbox init` in the project's root")
	}
	if e.engine == nil {
		return passed("%s has the current version", e.project.ConfigDir())
	}
	spec, err := supervisor.Inspect(ctx, e.state, e.project)
	if err != nil {
		return failed(err, "correct the file in "+project.ConfigDirName)
	}
	if runtime := spec.Service.Runtime; runtime != "" && !slices.Contains(e.facts.Runtimes, runtime) {
		fix := "add it to Docker's daemon.json, or make it the default in Podman's containers.conf"
		return Check{Status: Failed, Detail: "the engine offers no runtime " + runtime, Fix: fix}
	}
	e.image = spec.Service.Image
	return passed("%s has the current version, and loads", e.project.ConfigDir())
}

func (e *exam) checkImage(ctx context.Context) Check {
	name := e.image
	if name == "" {
		return skipped("needs the engine, and a project whose config loads")
	}
	exists, err := e.engine.HasImage(ctx, name)
	if !exists {
		e.image = ""
	}
	if err != nil {
		return failed(err, "correct `image` in .agentbox/local.yml")
	} else if !exists {
		return Check{Status: Warning, Detail: "the engine does not have " + name + " yet", Fix: "`agentbox run` gets it"}
	}
	return passed("%s", name)
}

func (e *exam) checkSharing(ctx context.Context) Check {
	if e.engine == nil {
		return skipped(needsEngine)
	}
	// A file of this moment, since an engine on another machine may have a folder of the same name.
	err := os.MkdirAll(e.state.Path(), 0o700)
	var mark *os.File
	if err == nil {
		mark, err = os.CreateTemp(e.state.Path(), ".doctor-")
	}
	if err != nil {
		return failed(err, "make that folder writable, or set AGENTBOX_HOME to another")
	}
	defer os.Remove(mark.Name())
	defer mark.Close()
	paths := []string{mark.Name()}
	if e.project.Root != "" {
		paths = append(paths, e.project.Main().ConfigDir())
	}

	probe := e.probeImage(ctx)
	if probe == "" {
		return skipped("needs an image, which the first `agentbox run` builds")
	}
	var dirs []string
	for _, path := range paths {
		dir := filepath.Dir(path)
		if seen, err := e.engine.Sees(ctx, probe, dir, filepath.Base(path)); err != nil {
			return failed(fmt.Errorf("cannot run a container that mounts %s: %w", dir, err), "check the engine's log, and its settings for file sharing")
		} else if !seen {
			return Check{Status: Failed, Detail: "the engine does not see the files in " + dir, Fix: "share that folder with the engine's virtual machine, or use a local engine"}
		}
		dirs = append(dirs, dir)
	}
	return passed("the engine sees %s", strings.Join(dirs, " and "))
}

// probeImage is an image that is there already.
func (e *exam) probeImage(ctx context.Context) string {
	if exists, _ := e.engine.HasImage(ctx, image.Debian); exists {
		return image.Debian
	}
	return e.image
}
