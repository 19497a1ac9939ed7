package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// size is how much a workspace has of everything.
type size int

const (
	usual size = iota
	tenfold
)

var sizeNames = [...]string{"usual", "tenfold"}

// The usual amounts.
const (
	projectFiles  = 1000
	maskedFolders = 5
	nestedRepos   = 1
	agentSettings = 20
	allowedHosts  = 10
	sandboxes     = 2
	editedFiles   = 10
	connections   = 100
	packages      = 10
	copiedFiles   = 1000
	copiedBytes   = 1<<30/10 + 1
	smallFileSize = 20_000
)

// scaled turns a usual amount into this size's.
func (s size) scaled(amount int) int {
	if s == tenfold {
		return 10 * amount
	}
	return amount
}

// atUsual is a target that is set for the usual size alone.
func (s size) atUsual(limit float64) float64 {
	if s == usual {
		return limit
	}
	return 0
}

// sourceScript makes a repository with $1 source files, $2 packages whose node_modules get masks, and a secret to hide.
// It is packed, as after a clone, and not by a gc that goes on in the background.
const sourceScript = `
git config --global user.name 'Test User'
git config --global user.email user@example.com
git config --global gc.auto 0
for ((i = 0; i < $1; i++)); do
	dir=src/part$((i / 100))/unit$((i / 10))
	[[ -d $dir ]] || mkdir -p $dir
	echo "export const n = $i" >$dir/file$i.js
done
for ((i = 0; i < $2; i++)); do mkdir -p apps/$i && echo '{}' >apps/$i/package.json; done
printf '%s\n' .env node_modules /libs /.agentbox >.gitignore
echo TOKEN=marker >.env
git init -q && git -c core.bigFileThreshold=1 add -A # straight into a pack
git commit -qm Start && git gc -q`

// extrasScript adds $1 nested repositories, $2 skills for the agent to import, and $3 allowed hosts.
const extrasScript = `
for ((i = 0; i < $1; i++)); do
	git init -q libs/$i && echo text >libs/$i/README && git -C libs/$i add -A && git -C libs/$i commit -qm Start
done
for ((i = 0; i < $2; i++)); do mkdir -p ~/.claude/skills/$i && printf '%2000s\n' $i >~/.claude/skills/$i/SKILL.md; done
echo '{"theme": "dark"}' >~/.claude/settings.json
echo "x-agentbox: {network: {allow: [$(seq -s, -f host%g.example.com $3)]}}" >.agentbox/allowed.yml`

func (w *workspace) makeProject() error {
	if out, err := exec.Command("install", "-m", "755", w.binary, w.binaryCopy()).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot copy the binary; run `make build`: %s", out)
	}
	err := steps(
		w.mkdir(w.home), w.mkdir(w.dir),
		w.bash(sourceScript, w.scaled(projectFiles), w.scaled(maskedFolders)),
		w.agentbox("init", "--yes", "--preset="+w.presets, "--agent="+w.agent),
		w.bash(extrasScript, w.scaled(nestedRepos), w.scaled(agentSettings), w.scaled(allowedHosts)),
		w.agentbox("trust", "--yes"),
	)()
	if err != nil {
		return err
	}
	return w.withSandbox(func(box sandbox) error {
		w.twin = w.twinOf(box.container)
		status("its sandbox has %d mounts", len(w.twin.mounts))
		w.twin.compose, err = w.composeCommand()
		return err
	})
}

func (w *workspace) mkdir(dir string) step {
	return func() error { return errors.Join(os.Mkdir(dir, 0o755), os.Chown(dir, w.user.UID, w.user.GID)) }
}

// in is the workspace with another current folder.
func (w *workspace) in(dir string) *workspace {
	moved := *w
	moved.dir = dir
	return &moved
}

func (w *workspace) describeMachine() (string, error) {
	var engine struct{ Version string }
	err := w.engine.call("GET", "/version", nil, &engine)
	return fmt.Sprintf("Docker %s on %s/%s, with %d cores.", engine.Version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU()), err
}
