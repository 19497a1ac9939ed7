package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/client/detached"
	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Target is a detached session to attach to.
type Target struct {
	wire.Detached
	ProjectID string
	// Worktree is set for a session in a worktree of the current project.
	Worktree string
	// Near is true in the current project and its worktrees.
	Near bool

	// box is nil once the session has ended.
	box  *sandbox.Sandbox
	exit wire.Exit
}

// Targets lists the detached sessions of the running sandboxes, and then those that have ended unseen. here may be empty.
func Targets(st state.Dir, here project.Project, running sandbox.All) (all []Target) {
	for _, box := range running {
		for _, kept := range box.Detached {
			all = append(all, Target{Detached: kept, ProjectID: box.ProjectID, box: box})
		}
	}
	projects, _ := os.ReadDir(st.Projects()) // no folder, no sessions
	for _, entry := range projects {
		for _, ended := range detached.Of(st.Project(entry.Name())).List() {
			all = slices.DeleteFunc(all, func(t Target) bool { return t.ID == ended.ID })
			all = append(all, Target{Detached: ended.Detached, ProjectID: entry.Name(), exit: ended.Exit})
		}
	}
	near := map[string]string{here.ID: ""}
	if here.Root != "" {
		trees, _ := worktree.List(st, here) // not every project is a repository
		for _, tree := range trees {
			if !here.IsWorktree() || tree.Project == here {
				near[tree.Project.ID] = tree.Name
			}
		}
	}
	for i := range all {
		all[i].Worktree, all[i].Near = near[all[i].ProjectID]
	}
	return all
}

// Pick returns the session that a word names: the start of its id or of its
// sandbox's, or its worktree. With no word it looks at the near ones. One that runs comes first.
func Pick(all []Target, word string) (Target, error) {
	matches := slices.DeleteFunc(slices.Clone(all), func(t Target) bool { return !t.matches(word) })
	if named := slices.DeleteFunc(slices.Clone(matches), func(t Target) bool { return t.Worktree != word }); word != "" && len(named) > 0 {
		matches = named
	}
	if running := slices.DeleteFunc(slices.Clone(matches), func(t Target) bool { return t.box == nil }); len(running) > 0 {
		matches = running
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		var list strings.Builder
		for _, t := range matches {
			fmt.Fprintf(&list, "\n  %s  %s", t.ID, t.Summary())
		}
		return Target{}, fmt.Errorf("there are %d detached sessions; name one, as in `agentbox attach %s`:%s", len(matches), matches[0].ID, &list)
	case word == "":
		return Target{}, errors.New("there is no detached session here; `agentbox ps` lists those of every project, and `agentbox run --detach` starts one")
	}
	return Target{}, fmt.Errorf("no detached session matches %q; `agentbox ps` lists them", word)
}

func (t Target) matches(word string) bool {
	if word == "" {
		return t.Near
	}
	return word == t.Worktree || strings.HasPrefix(t.ID, word) || t.box != nil && (strings.HasPrefix(t.box.ID, word) || strings.HasPrefix(t.box.Name, word))
}

// Summary tells the session from others, in one line.
func (t Target) Summary() string {
	summary := t.Command
	if t.Worktree != "" {
		summary += fmt.Sprintf(", in the worktree %q", t.Worktree)
	}
	if t.box == nil {
		summary += fmt.Sprintf(", ended with status %d", t.exit.Status)
	}
	return summary
}

// Alone closes the connections to other sandboxes, whose supervisors would stay for them.
func (t Target) Alone(running sandbox.All) {
	slices.DeleteFunc(slices.Clone(running), func(box *sandbox.Sandbox) bool { return box == t.box }).Close()
}
