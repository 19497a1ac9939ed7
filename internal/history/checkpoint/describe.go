package checkpoint

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// lockfiles pin the packages that the host has installed apart from the sandbox.
var lockfiles = [...]string{
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock",
	"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "requirements.txt", "pixi.lock",
	"go.sum", "Cargo.lock", "Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock", "Podfile.lock", "packages.lock.json",
}

// Lockfiles returns the lockfiles that are new or modified.
func (d Diff) Lockfiles() (names []string) {
	for _, c := range d.Files() {
		if c.Status() != Deleted && slices.Contains(lockfiles[:], path.Base(c.Path)) {
			names = append(names, c.Path)
		}
	}
	return names
}

// Summary says in one line what changed. It is empty if nothing did.
func (d Diff) Summary() string {
	var parts, kinds []string
	files, counts := d.Files(), map[Status]int{}
	for _, c := range files {
		counts[c.Status()]++
	}
	for _, status := range []Status{Added, Modified, Deleted} {
		if counts[status] > 0 {
			kinds = append(kinds, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(kinds) == 1 {
		parts = append(parts, fmt.Sprintf("%s %s", ui.Count(len(files), "file"), files[0].Status()))
	} else if len(kinds) > 1 {
		parts = append(parts, fmt.Sprintf("%d files changed (%s)", len(files), strings.Join(kinds, ", ")))
	}
	const maxEvents = 2
	if events := d.Events(); len(events) > maxEvents {
		parts = append(parts, events[0], fmt.Sprintf("%d more changes in git", len(events)-1))
	} else {
		parts = append(parts, events...)
	}
	return strings.Join(parts, ", ")
}

// Events describes each change in the git folders.
func (d Diff) Events() (events []string) {
	for _, r := range d.Repos {
		if r.Damaged {
			events = append(events, ui.OneLine(r.Path)+" lost files")
			continue
		} else if r.Reftable {
			events = append(events, "refs changed"+r.Where())
		}
		for _, ref := range r.Refs {
			if ref.Elsewhere == "" {
				events = append(events, ref.String()+r.Where())
			}
		}
	}
	return events
}

// Where names a repository that is not the project's own.
func (r Repo) Where() string {
	if r.Path == GitName || path.IsAbs(r.Path) {
		return ""
	}
	return " in " + ui.OneLine(strings.TrimSuffix(r.Path, "/"+GitName))
}

func (r Ref) String() string {
	switch {
	case r.Name == "HEAD":
		return "switched to " + ShortValue(r.New)
	case r.Old == "":
		return r.Title() + " created"
	case r.New == "":
		return r.Title() + " deleted"
	}
	return fmt.Sprintf("%s moved to %s", r.Title(), ShortValue(r.New))
}

// Title is the ref's name for people.
func (r Ref) Title() string {
	return ui.OneLine(strings.NewReplacer(BranchPrefix, "branch ", "refs/tags/", "tag ", "refs/stash", "the stash").Replace(r.Name))
}

// ShortValue is a ref's value for people.
func ShortValue(value string) string {
	if target, isName := strings.CutPrefix(value, "ref: "); isName {
		return Ref{Name: target}.Title()
	}
	return ui.OneLine(fmt.Sprintf("%.7s", value))
}

// Warning names the files that the checkpoint should hold but does not. It is empty if there are none.
func (c Checkpoint) Warning() string {
	if c.SkippedCount == 0 {
		return ""
	}
	var names []string
	for _, file := range c.Skipped {
		if file.Size == 0 {
			names = append(names, file.Path+" (unreadable)")
		} else {
			names = append(names, fmt.Sprintf("%s (%d MiB)", file.Path, (file.Size+1<<20-1)>>20))
		}
	}
	return fmt.Sprintf("checkpoint %d does not hold %s, so undo cannot restore that; the limits are %d MiB a file, %d GiB of files and %d GiB of git history",
		c.ID, ui.ListOf(names[:min(len(names), ui.ListLength)], c.SkippedCount), MaxFileSize>>20, maxFilesSize>>30, maxHistorySize>>30)
}

// skipsMoreThan reports whether the checkpoint leaves out something that the user has not been told of.
func (c Checkpoint) skipsMoreThan(previous Checkpoint) bool {
	return c.SkippedCount > previous.SkippedCount || slices.ContainsFunc(c.Skipped, func(file Skipped) bool {
		return !slices.ContainsFunc(previous.Skipped, func(known Skipped) bool { return known.Path == file.Path })
	})
}
