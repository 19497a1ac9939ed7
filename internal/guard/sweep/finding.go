package sweep

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textdiff"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// maxDiffSize is as much as anybody reviews on a terminal.
const maxDiffSize = 32 << 10

// Finding is content that was set aside.
type Finding struct {
	Path string
	Role role
	Time time.Time
	// Restored took the place of New.
	New, Restored version
	// Settings are the lines that were taken out of a git config.
	Settings []gitconfig.Entry
	// MovedTo is where a file went that could not be stored.
	MovedTo string
	// Routine marks an agent's usual write, which sandboxes keep.
	Routine bool
	// Owed means that the disk had no room for Restored.
	Owed bool
	Told bool
}

func (f Finding) same(other Finding) bool {
	return f.Path == other.Path && f.New == other.New && f.MovedTo == other.MovedTo
}

// Item is a finding as the user sees it.
type Item struct {
	// Path is relative to the project, unless it lies outside.
	Path string    `json:"path"`
	Why  string    `json:"why"`
	Time time.Time `json:"time"`
	Diff string    `json:"diff"`

	finding Finding
}

// IsRoutine is true for an agent's usual write, which needs no question.
func (i Item) IsRoutine() bool { return i.finding.Routine }

// Heading names the file and the reason, on one line.
func (i Item) Heading() string { return fmt.Sprintf("%s (%s)", ui.OneLine(i.Path), i.Why) }

// List returns all that is set aside, oldest first.
func (g *Guard) List() (items []Item, err error) {
	err = g.locked(func() error {
		for _, finding := range g.book.Aside {
			items = append(items, g.item(finding, true))
		}
		return nil
	})
	return items, err
}

// News returns what no call has returned before. Only the first few items have a diff.
func (g *Guard) News(withDiff int) (items []Item, err error) {
	err = g.locked(func() error {
		for i, finding := range g.book.Aside {
			if !finding.Told {
				items = append(items, g.item(finding, len(items) < withDiff))
				g.book.Aside[i].Told, g.book.changed = true, true
			}
		}
		return nil
	})
	return items, err
}

// Summary tells of items in one notice.
func Summary(items []Item) string {
	var names []string
	for _, item := range items {
		names = append(names, item.Path)
	}
	slices.Sort(names)
	return "set aside new content that tools on the host could run: " + ui.List(slices.Compact(names), ui.ListLength) + "; `agentbox accept` shows it and puts it back"
}

func (g *Guard) item(f Finding, withDiff bool) Item {
	item := Item{Path: strings.TrimPrefix(f.Path, g.root+"/"), Why: f.Role.why(), Time: f.Time, finding: f}
	if withDiff {
		item.Diff = g.diff(f)
	}
	return item
}

func (r role) why() string {
	switch r {
	case toolFile:
		return "an agent, editor or shell takes commands from it"
	case gitHook, workTreeHook:
		return "git runs it"
	case gitConfig, rebaseTodo, mergeStrategy:
		return "it makes git run a program"
	default:
		return "it points git to other files"
	}
}

func (g *Guard) diff(f Finding) string {
	if f.MovedTo != "" {
		return "It is too large to show, or not a plain file. It is now " + f.MovedTo + "\n"
	}
	if f.Settings != nil {
		_, diff, _ := strings.Cut(textdiff.Hunks("", string(gitconfig.Render(f.Settings))), "@@\n")
		return diff
	}
	before, _ := g.book.file(f.Restored)
	after, _ := g.book.file(f.New)
	stored := g.book.path("content", string(f.New.Digest))
	if len(before.Data)+len(after.Data) > 16*maxDiffSize || bytes.ContainsRune(after.Data, 0) {
		return "It is too large to show, or not text. Read it at " + stored + "\n"
	}
	diff := textdiff.Hunks(asText(before), asText(after))
	if len(diff) > maxDiffSize {
		return strings.ToValidUTF8(diff[:maxDiffSize], "") + "\nThe rest is not shown. Read it all at " + stored + "\n"
	}
	return diff
}

func asText(file nofollow.File) string {
	text := strings.ReplaceAll(string(file.Data), "\r\n", "\n")
	switch {
	case file.IsLink():
		return "(a link to " + text + ")\n"
	case file.Mode&0o111 != 0:
		return "(executable)\n" + text
	}
	return text
}
