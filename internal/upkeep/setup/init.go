// Package setup is the workflows that write and remove a project's sandbox files: init, upgrade and clean.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/install/installer"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// NoPreset, as the only preset, turns off the choice of presets by the project's files.
const NoPreset = "none"

// Workflow is what init, upgrade and clean work with.
type Workflow struct {
	ui.Streams
	State state.Dir
}

// InitOptions answer init's questions in advance. A nil list leaves its question open.
type InitOptions struct {
	Presets, Agents []string
	// Yes takes the suggested answers.
	Yes bool
}

// answers are the options with nothing left open.
type answers struct {
	scaffold.Choices
	agents []string
}

// Init sets up the project in dir, and the skeleton too on first use.
func (w Workflow) Init(ctx context.Context, dir string, options InitOptions) error {
	p, err := project.At(dir, w.State)
	if err == nil {
		err = w.initProject(ctx, p, options)
	}
	if err == nil {
		w.suggestNextStep()
	}
	return err
}

// OfferInit is Init on behalf of `run`, if the user agrees.
func (w Workflow) OfferInit(ctx context.Context, dir string) error {
	p, err := project.At(dir, w.State)
	if err != nil {
		return err
	}
	if agreed, err := w.Confirm(ctx, p.Root+" is not set up for sandboxes. Set it up now?", true); err != nil || !agreed {
		return cmp.Or(err, project.ErrNotFound)
	}
	w.Out = w.Err // stdout is the command's
	return w.initProject(ctx, p, InitOptions{})
}

func (w Workflow) initProject(ctx context.Context, p project.Project, options InitOptions) error {
	if p.IsWorktree() {
		return fmt.Errorf("%s is a worktree, and already uses the config of %s; `agentbox run` works here, and `agentbox init` there", p.Root, p.MainRoot)
	}
	have, err := scaffold.Read(p)
	if err != nil {
		return err
	}
	found, err := mask.Detect(ctx, p.Root, w.State.Project(p.ID))
	if err != nil {
		return err
	}
	chosen, err := w.choose(ctx, options, found.Presets, !scaffold.HasSkeleton(w.State))
	if err != nil {
		return err
	}

	var files scaffold.Files
	err = w.withSkeleton(func(skeleton *scaffold.Skeleton) (err error) {
		if scaffold.HasSkeleton(w.State) {
			err = w.refreshSkeleton(skeleton)
		} else {
			err = w.createSkeleton(skeleton, chosen.Choices, false)
		}
		files = skeleton.UserFiles()
		return err
	})
	if err != nil {
		return err
	}

	files[project.MaskedDirsFile] = scaffold.WithLines(files[project.MaskedDirsFile], found.Dirs)
	if _, exists := have[project.MaskedFilesFile]; !exists && w.asks(options.Yes) {
		if err := w.askHidden(ctx, p, files); err != nil {
			return err
		}
	}
	if _, exists := have[project.LocalFile]; !exists {
		if err := w.offerHostPorts(ctx, p, files, w.asks(options.Yes)); err != nil {
			return err
		}
	}
	if err := p.Register(w.State); err != nil {
		return err
	}
	var outcome scaffold.Outcome
	err = w.withSkeleton(func(skeleton *scaffold.Skeleton) (err error) {
		outcome, err = skeleton.Install(p, scaffold.Install{Presets: slices.Concat(skeleton.Files.Presets(), chosen.Presets), UserFiles: files})
		return err
	})
	if err != nil {
		return err
	}
	if err := w.reportInit(ctx, p, outcome, len(have) == 0); err != nil {
		return err
	}
	return w.installAgents(ctx, chosen.agents)
}

// InitSkeleton makes the skeleton alone. With force, it replaces one that exists.
func (w Workflow) InitSkeleton(ctx context.Context, options InitOptions, force bool) error {
	if scaffold.HasSkeleton(w.State) && !force {
		return fmt.Errorf("%s exists already; add --force to start over, with a backup of your edits", w.State.Skeleton())
	}
	chosen, err := w.choose(ctx, options, nil, true)
	if err != nil {
		return err
	}
	err = w.withSkeleton(func(skeleton *scaffold.Skeleton) error { return w.createSkeleton(skeleton, chosen.Choices, force) })
	if err != nil {
		return err
	}
	return w.installAgents(ctx, chosen.agents)
}

// choose checks the options and fills in the rest, asking only for a new skeleton.
func (w Workflow) choose(ctx context.Context, options InitOptions, needed []string, newSkeleton bool) (answers, error) {
	chosen := answers{Choices: scaffold.Choices{Mode: settings.Allowlist}, agents: options.Agents}
	if !slices.Equal(options.Presets, []string{NoPreset}) {
		chosen.Presets = slices.Concat(options.Presets, needed)
	}
	for _, name := range chosen.Presets {
		if _, err := preset.Get(name); err != nil {
			return answers{}, ui.UsageError{Err: err}
		}
	}
	agents, err := agent.Load(w.State)
	if err != nil {
		return answers{}, err
	}
	if _, err := installer.Programs(agents).Pick(options.Agents...); err != nil {
		return answers{}, ui.UsageError{Err: err}
	}
	if !newSkeleton {
		return chosen, nil
	}
	if options.Agents == nil {
		chosen.agents = installer.Detect(agents)
	}
	if w.asks(options.Yes) {
		err = w.askChoices(ctx, &chosen, options, agents.Names())
	}
	return chosen, err
}

func (w Workflow) asks(yes bool) bool { return !yes && w.Interactive() }

// withSkeleton holds the skeleton's lock for a short piece of work: never for a question or a download.
func (w Workflow) withSkeleton(work func(*scaffold.Skeleton) error) error {
	skeleton, err := scaffold.OpenSkeleton(w.State)
	if err != nil {
		return err
	}
	defer skeleton.Close()
	return work(skeleton)
}

func (w Workflow) createSkeleton(skeleton *scaffold.Skeleton, choices scaffold.Choices, startOver bool) error {
	outcome, err := skeleton.Create(choices, startOver)
	if err == nil {
		w.say("Created %s, the template for your projects (presets: %s).", w.State.Skeleton(), list(skeleton.Files.Presets()))
		w.reportBackup(outcome)
	}
	return err
}

func (w Workflow) refreshSkeleton(skeleton *scaffold.Skeleton) error {
	outcome, err := skeleton.Refresh(false)
	if err == nil && outcome.Changed() {
		w.reportUpgrade(w.State.Skeleton(), outcome)
	}
	return err
}

func (w Workflow) installAgents(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	agents, err := agent.Load(w.State)
	if err != nil {
		return err
	}
	err = store.New(w.State).Ensure(ctx, w.Streams, installer.Programs(agents.Only(names)))
	if err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w\nthe files are set up; try the download again with `agentbox agent update %s`", err, strings.Join(names, " "))
	}
	return err
}
