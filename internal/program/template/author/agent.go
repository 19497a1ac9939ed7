package author

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/git/gitignore"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/program/template/source"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/upkeep/setup"
)

//go:embed prompt.md
var instructions string

// Visible returns the files of dir that an agent gets: no secret ones, and none that a .gitignore there names.
func Visible(dir string, st state.Dir) (Files, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	dir = hostpath.RealPath(dir)
	isSecret, err := source.Secrets(dir, st)
	if err != nil {
		return nil, err
	}
	rules := map[string]gitignore.Rules{}
	return Collect(dir, func(name string, isFolder bool) bool {
		// Projects leave secret files in installed packages alone, so those stay out whole.
		if base := path.Base(name); base == "node_modules" || base == "site-packages" || !isFolder && isSecret(name) {
			return true
		}
		for folder := name; folder != "."; {
			folder = path.Dir(folder)
			if _, read := rules[folder]; !read {
				text, _ := source.ReadFile(dir, path.Join(folder, ".gitignore")) // git too passes over one that is a link
				rules[folder] = gitignore.Parse(textfile.Decode(text))
			}
			if ignored, matched := rules[folder].Match(strings.TrimPrefix(name, folder+"/"), isFolder); matched {
				return ignored
			}
		}
		return false
	})
}

// PickAgent returns the named agent, or else the first installed one that can work unattended.
func PickAgent(st state.Dir, name string) (agent.Definition, error) {
	catalog, err := agent.Load(st)
	if err != nil {
		return agent.Definition{}, err
	}
	installed := store.New(st).Names()
	for _, candidate := range catalog.Names() {
		if definition, err := catalog.Get(candidate); err == nil && len(definition.Unattended) > 0 &&
			slices.Contains(installed, candidate) && (name == "" || name == candidate) {
			return definition, nil
		}
	}
	message := "no agent is installed that can write a template"
	if name != "" {
		message = fmt.Sprintf("%q is no installed agent that can write a template", name)
	}
	return agent.Definition{}, provider.Invalid(message, "install one with `agentbox agent update claude`, or use --template")
}

// Task is a template for an agent to write.
type Task struct {
	Agent agent.Definition
	// Wish is the user's own words, and Given the files of the project to adopt.
	Wish  string
	Given Files
}

// Run has the agent work in a project of its own, which is removed afterwards. It returns the new or changed files, once they are valid.
func (t Task) Run(ctx context.Context, streams ui.Streams, st state.Dir) (_ Files, err error) {
	scratch, err := os.MkdirTemp("", "agentbox-template-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = nofollow.RemoveTree(scratch) }()
	dir := filepath.Join(hostpath.RealPath(scratch), "template")
	nowhere, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err := errors.Join(err, t.Given.Write(dir, false)); err != nil {
		return nil, err
	}
	defer nowhere.Close()
	silently := setup.Workflow{Streams: ui.Streams{In: nowhere, Out: nowhere, Err: nowhere}, State: st}
	if err := silently.Init(ctx, dir, setup.InitOptions{Presets: []string{setup.NoPreset}, Agents: []string{}, Yes: true}); err != nil {
		return nil, err
	}
	defer func() {
		if err := discard(context.WithoutCancel(ctx), silently, dir); err != nil {
			streams.Notice("cannot remove all of the agent's sandbox: %v", err)
		}
	}()

	prompt := t.prompt()
	for range 2 {
		command := slices.Concat([]string{t.Agent.Name}, t.Agent.Unattended, []string{prompt})
		// Stdout is for the result.
		if err := launch.Run(ctx, ui.Streams{In: nowhere, Out: streams.Err, Err: streams.Err}, st, launch.Options{Dir: dir, Command: command}); err != nil {
			return nil, t.failure(ctx, err.Error(), "check that it is logged in, with `agentbox run -- "+t.Agent.Name+"` in a project")
		}
		var files Files
		if files, err = t.result(dir); err == nil {
			return files, nil
		}
		prompt = t.prompt() + "\n\nA first try is in the folder. Correct this fault: " + provider.Classify(err).Message
	}
	return nil, t.failure(ctx, provider.Classify(err).Message, "try again in other words, or start from --template")
}

func (t Task) prompt() string {
	task := "The template is for this: " + t.Wish
	if t.Given != nil {
		task = "The folder holds a copy of a project. Read it. The template should install what it needs, hold its files, and start it if it is a server. " + t.Wish
	}
	return instructions + "\n" + task
}

func (t Task) failure(ctx context.Context, why, suggestion string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &provider.Error{Code: provider.CodeAuthor, Message: t.Agent.Name + " wrote no usable template: " + ui.OneLine(why), Suggestion: suggestion}
}

func (t Task) result(dir string) (Files, error) {
	files := Files{}
	for _, name := range []string{template.FileName, source.DockerfileName} {
		data, err := source.ReadFile(dir, name)
		switch {
		case err != nil:
			return nil, err
		case data == nil && name == template.FileName:
			return nil, errors.New("there is no " + name)
		case name == template.FileName || data != nil && !bytes.Equal(data, t.Given[name].Data):
			files[name] = nofollow.File{Mode: 0o644, Data: data}
		}
	}
	_, err := source.Read(dir, source.Options{})
	return files, err
}

func discard(ctx context.Context, w setup.Workflow, dir string) error {
	p, err := project.At(dir, w.State)
	if err == nil {
		// Clean would keep a backup of it.
		err = errors.Join(os.MkdirAll(w.State.Project(p.ID).Path(), 0o700), nofollow.RemoveTree(p.ConfigDir()))
	}
	if err == nil {
		err = w.Clean(ctx, dir, setup.CleanOptions{Yes: true, Volumes: true})
	}
	if err != nil {
		return err
	}
	return nofollow.RemoveTree(w.State.Project(p.ID).Path())
}
