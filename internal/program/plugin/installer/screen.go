package installer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// screen is what the user consents to. The author's text is cut into indented lines, so that none passes
// for ours, and what agentbox itself knows comes last, where a long manifest cannot push it out of sight.
func screen(o offer, slot store.Slot, removedSecrets []string) string {
	r, about := o.receipt, o.manifest.Provider
	var s page
	s.row("Plugin", r.ID)
	s.row("Version", short(r.Version))
	s.row("About", short(about.Description))
	labels := map[string]string{"runtime": "Command", "features": "Features", "security": "Security", "fields": "Config", "inherit": "Inherits"}
	for _, aspect := range r.Consented.Aspects() {
		s.row(labels[aspect.Name], cmp.Or(strings.Join(aspect.Claims, ", "), "none declared"))
	}
	if slot.Installed && slot.Receipt.ID != "" {
		s.row("Replaces", short(slot.Receipt.Version)+" from "+slot.Receipt.Source.String())
		for _, change := range r.Consented.Since(slot.Receipt.Consented) {
			s.row("Changed", Describe(change))
		}
	}
	s.row("Source", r.Source.String())
	s.row("Commit", r.Source.Commit)
	s.row("Digest", r.TreeSHA256)
	s.row("Trust", string(r.Trust)+": "+warning(r.Trust))
	if len(removedSecrets) > 0 {
		s.row("Secrets", "stored for a plugin from another source, and will be removed: "+strings.Join(removedSecrets, ", "))
	}
	if slot.HasData && !r.Source.SamePlace(slot.Receipt.Source) {
		s.row("Data", "it gets the data/ of a plugin from another source; `agentbox provider uninstall --purge "+r.ID+"` deletes that")
	}
	return s.String() + "\nA plugin runs as you, outside any sandbox. What it declares under Security is not enforced, except the variables.\n"
}

// Describe puts a change in one line.
func Describe(change store.Change) string {
	text := change.Aspect
	if len(change.Added) > 0 {
		text += ": adds " + strings.Join(change.Added, ", ")
	}
	if len(change.Removed) > 0 {
		text += ": drops " + strings.Join(change.Removed, ", ")
	}
	return text
}

func warning(trust store.Trust) string {
	switch trust {
	case store.Pinned:
		return "these are the files that you named by commit or digest"
	case store.Unpinned:
		return "whoever controls the repository has chosen these files"
	case store.Linked:
		return "it runs what the folder holds at each start, unchecked. A sandbox that can write there can run code as you"
	}
	return "a copy of the folder as it is now"
}

func short(text string) string {
	const longest = 200
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}

// page lays out rows for 80 columns.
type page struct{ strings.Builder }

func (p *page) row(label, text string) {
	const width = 68
	for rest := []rune(ui.OneLine(text)); len(rest) > 0; label = "" {
		end := 0
		// A letter outside ASCII may take two columns.
		for room := width; end < len(rest) && room > 0; end++ {
			if room--; rest[end] > '~' {
				room--
			}
		}
		if space := strings.LastIndex(string(rest[:end]), " "); end < len(rest) && space > 0 {
			end = len([]rune(string(rest[:end])[:space+1]))
		}
		fmt.Fprintf(p, "%-10s%s\n", label, strings.TrimRight(string(rest[:end]), " "))
		rest = rest[end:]
	}
}
