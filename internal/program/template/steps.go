package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Mode says what an image is built from.
type Mode string

// The modes. Auto takes the Dockerfile if there is one.
const (
	Auto           Mode = "auto"
	FromDockerfile Mode = "dockerfile"
	FromSteps      Mode = "steps"
)

// Check refuses an unknown mode. An empty one is Auto.
func (m Mode) Check() error {
	if !slices.Contains([]Mode{"", Auto, FromDockerfile, FromSteps}, m) {
		return fmt.Errorf("the build mode %q is none of auto, dockerfile and steps", m)
	}
	return nil
}

// Build is what is done to the base, in the order of the fields.
type Build struct {
	Mode  Mode      `yaml:"mode"`
	Apt   []Text    `yaml:"apt_install"`
	Pip   []Text    `yaml:"pip_install"`
	NPM   []Text    `yaml:"npm_install"`
	Env   Variables `yaml:"env"`
	Run   []Text    `yaml:"run"`
	Steps []Step    `yaml:"steps"`
}

// Step is one instruction: run, env, workdir, user or copy.
type Step struct {
	Type string `yaml:"type"`
	Args []Text `yaml:"args"`
}

func (b Build) check() error {
	_, err := b.Instructions()
	return errors.Join(b.Mode.Check(), err)
}

// Copies reports whether the steps use the template's files.
func (b Build) Copies() bool {
	return slices.ContainsFunc(b.Steps, func(s Step) bool { return strings.EqualFold(s.Type, "copy") })
}

// Instructions are the lines of a Dockerfile after FROM. No value can start another line.
func (b Build) Instructions() (lines []string, err error) {
	for _, manager := range []struct {
		script   Text
		packages []Text
	}{
		{`apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends -- "$@" && rm -rf /var/lib/apt/lists/*`, b.Apt},
		{`PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir -- "$@"`, b.Pip},
		{`npm install --global -- "$@"`, b.NPM},
	} {
		if len(manager.packages) > 0 {
			lines = append(lines, "RUN "+jsonList(append([]Text{"/bin/sh", "-c", manager.script, "sh"}, manager.packages...)...))
		}
	}
	var steps []Step
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		steps = append(steps, Step{"env", []Text{Text(name), b.Env[name]}})
	}
	for _, script := range b.Run {
		steps = append(steps, Step{"run", []Text{script}})
	}
	for _, step := range append(steps, b.Steps...) {
		line, err := step.instruction()
		if err != nil {
			return nil, fmt.Errorf("build: %w", err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func (s Step) instruction() (string, error) {
	kind, count := strings.ToUpper(s.Type), len(s.Args)
	switch {
	case kind == "RUN" && count == 1:
		return "RUN " + jsonList("/bin/sh", "-ec", s.Args[0]), nil
	case kind == "RUN" && count > 1:
		return "RUN " + jsonList(s.Args...), nil
	case slices.ContainsFunc(s.Args, func(arg Text) bool { return strings.ContainsAny(string(arg), "\r\n\x00") }):
		return "", fmt.Errorf("the step %q takes no line break", s.Type)
	case kind == "COPY" && count > 1:
		return "COPY " + jsonList(s.Args...), nil
	case kind == "ENV" && count == 2 && isIdentifier(string(s.Args[0])):
		return "ENV " + string(s.Args[0]) + "=" + quoted(s.Args[1]), nil
	case (kind == "WORKDIR" || kind == "USER") && count == 1:
		return kind + " " + quoted(s.Args[0]), nil
	}
	return "", fmt.Errorf("the step %q with args %s is none of run [SCRIPT], env [NAME, VALUE], workdir [FOLDER], user [NAME] and copy [FROM, TO]",
		s.Type, jsonList(s.Args...))
}

// quoted leaves $ to the builder, so that a value can extend PATH.
func quoted(value Text) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(string(value)) + `"`
}

func jsonList(words ...Text) string {
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(words) // strings always encode
	return strings.TrimSpace(list.String())
}
