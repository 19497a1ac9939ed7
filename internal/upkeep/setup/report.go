package setup

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/guard/mask"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/version"
)

const maxListed = 20

// maxMasksListed is low, since the folders of a workspace are many and alike.
const maxMasksListed = 4

// say prints one line of a command's result. Its values may hold names that a sandbox chose.
func (w Workflow) say(format string, args ...any) {
	fmt.Fprintln(w.Out, ui.OneLine(fmt.Sprintf(format, args...)))
}

func list(names []string) string { return cmp.Or(ui.List(names, maxListed), "none") }

func (w Workflow) reportInit(ctx context.Context, p project.Project, outcome scaffold.Outcome, isNew bool) error {
	config, err := p.ReadConfig()
	if err != nil {
		return err
	}
	verb := "Refreshed"
	if isNew {
		verb = "Set up"
	}
	w.say("%s %s (presets: %s).", verb, p.ConfigDir(), list(scaffold.Files(config.Files).Presets()))
	if len(outcome.Removed) > 0 {
		w.say("  Removed, as superseded: %s", list(outcome.Removed))
	}
	w.reportBackup(outcome)
	if masked, _ := mask.Dirs(config); len(masked) > 0 && slices.Contains(outcome.Written, project.MaskedDirsFile) {
		w.say("  Masked, so the sandbox gets its own: %s (see %s)", ui.List(masked, maxMasksListed), project.MaskedDirsFile)
		if _, err := mask.Remember(w.State.Project(p.ID), masked); err != nil {
			return err
		}
	}
	hidden, err := w.hiddenFiles(ctx, p, config)
	if len(hidden) > 0 {
		w.say("  Hidden from the sandbox: %s (see %s)", list(hidden), project.MaskedFilesFile)
	}
	if i := slices.IndexFunc(hidden, func(name string) bool { return path.Base(name) == ".env" }); i >= 0 {
		w.say("  If programs need %s, put harmless values in %[1]s.sandbox: the sandbox sees those in its place.", ui.OneLine(hidden[i]))
	}
	return err
}

func (w Workflow) reportUpgrade(dir string, outcome scaffold.Outcome) {
	if outcome.Changed() {
		w.say("%s: upgraded to config v%s", dir, version.Config)
	} else {
		w.say("%s: up to date (config v%s)", dir, version.Config)
	}
	w.reportBackup(outcome)
}

func (w Workflow) reportBackup(outcome scaffold.Outcome) {
	if outcome.Backup != "" {
		w.say("  Backed up your %s to %s", list(outcome.Saved), outcome.Backup)
	}
}

func (w Workflow) suggestNextStep() {
	agents, _ := agent.Load(w.State) // init has loaded them once already
	if installed := agents.Installed(w.State).Names(); len(installed) > 0 {
		w.say("Next: `agentbox run -- %s`, or `agentbox run` for a shell.", installed[0])
	} else {
		w.say("Next: `agentbox run` for a shell. `agentbox agent update claude` installs an agent.")
	}
}
