// Package secretfiles hides the project's secret files from a sandbox, by mounting an empty cover over each.
package secretfiles

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/skeleton"
)

const (
	fileName    = project.ConfigDirName + "/" + project.MaskedFilesFile
	maxPatterns = 500
	// maxCombinations bounds the tries of one pattern on one name.
	maxCombinations = 1024
)

// Patterns is a parsed masked-files.
type Patterns []pattern

type pattern struct {
	line string
	// glob is folded, and relative to the project's root.
	glob string
	// literal is text that the last name of any match contains. It rules out most names quickly.
	literal string
	// letters is the letterSet of literal, which is quicker still.
	letters             uint64
	unhides, folderOnly bool
}

// Of returns a project's patterns. One without the file gets the defaults.
func Of(config project.Config) (Patterns, error) {
	if _, exists := config.Files[project.MaskedFilesFile]; !exists {
		defaults, err := skeleton.FS.ReadFile(project.MaskedFilesFile)
		if err != nil {
			return nil, err
		}
		return Parse(defaults)
	}
	return Parse(config.Text(project.MaskedFilesFile))
}

// Parse reads the decoded text of a masked-files.
func Parse(text []byte) (Patterns, error) {
	lines := textfile.Lines(text)
	if len(lines) > maxPatterns {
		return nil, fmt.Errorf("%s has %d patterns, and the limit is %d; use wildcards to shorten it", fileName, len(lines), maxPatterns)
	}
	patterns := make(Patterns, len(lines))
	for i, line := range lines {
		var fault string
		if patterns[i], fault = parsePattern(line.Text); fault != "" {
			return nil, fmt.Errorf("%s:%d: %q %s", fileName, line.Number, line.Text, fault)
		}
	}
	return patterns, nil
}

func parsePattern(line string) (p pattern, fault string) {
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
	p.line = strings.TrimSpace(line)
	glob, unhides := strings.CutPrefix(fold(p.line), "!")
	if glob = strings.TrimSpace(glob); strings.Trim(glob, "/") == "**" {
		glob = "*"
	}
	anchored := strings.Contains(strings.TrimRight(glob, "/"), "/")
	p.unhides, p.folderOnly = unhides, strings.HasSuffix(glob, "/") || strings.HasSuffix(glob, "/**")
	p.glob = path.Clean(strings.TrimLeft(strings.TrimSuffix(glob, "/**"), "/"))
	switch {
	case p.glob == "." || p.glob == ".." || strings.HasPrefix(p.glob, "../") || strings.HasPrefix(p.glob, "~/"):
		return p, "names nothing inside the project; use a path relative to its root"
	case strings.ContainsFunc(p.glob, func(r rune) bool { return r < ' ' }):
		return p, "holds a control character; save the file as UTF-8 text"
	case strings.Contains(p.glob, textfile.Unreadable): // it would hide nothing
		return p, "is not readable text; save the file as UTF-8"
	case combinations(p.glob) > maxCombinations:
		return p, "has too many {a,b} choices; spread them over several lines"
	case !doublestar.ValidatePattern(p.glob):
		return p, "has an unclosed [ or {; close it, or put a backslash before it"
	}
	if !strings.ContainsAny(p.glob, `[{\`) {
		for part := range strings.FieldsFuncSeq(path.Base(p.glob), func(r rune) bool { return r == '*' || r == '?' }) {
			if len(part) > len(p.literal) {
				p.literal = part
			}
		}
	}
	p.letters = letterSet(p.literal)
	if !anchored {
		p.glob = "**/" + p.glob
	}
	return p, ""
}

// Lines returns the patterns that hide and those that unhide, as they were written.
func (ps Patterns) Lines() (hiding, unhiding []string) {
	for _, p := range ps {
		if p.unhides {
			unhiding = append(unhiding, p.line)
		} else {
			hiding = append(hiding, p.line)
		}
	}
	return hiding, unhiding
}

// mayName is a quick test, false for most names of files and folders that no pattern hides.
func (ps Patterns) mayName(name string) bool {
	name = fold(name)
	letters := letterSet(name)
	for i := range ps {
		if p := &ps[i]; p.letters&^letters == 0 && !p.unhides && strings.Contains(name, p.literal) {
			return true
		}
	}
	return false
}

// letterSet has a bit for each byte of text. Several bytes share a bit.
func letterSet(text string) (set uint64) {
	for i := range len(text) {
		set |= 1 << (text[i] % 64)
	}
	return set
}

// Hides reports whether the patterns hide a file, given by its path below the root, or the file that it is an editor's copy of.
func (ps Patterns) Hides(file string) bool {
	file = fold(file)
	if hides, matched := ps.decide(file, false); matched {
		return hides
	}
	dir, name := path.Split(file)
	return slices.ContainsFunc(originals(name), func(original string) bool {
		hides, _ := ps.decide(dir+original, false)
		return hides
	})
}

// decide applies the last pattern that matches the folded path, or a folder above it.
func (ps Patterns) decide(file string, isFolder bool) (hides, matched bool) {
	for _, p := range slices.Backward(ps) {
		if !strings.Contains(file, p.literal) {
			continue
		}
		for at := file; at != "."; at = path.Dir(at) {
			if (at != file || isFolder || !p.folderOnly) && doublestar.MatchUnvalidated(p.glob, at) {
				return !p.unhides, true
			}
		}
	}
	return false, false
}

// originals returns the names that name may be a backup, swap or temporary copy of.
func originals(name string) []string {
	var names []string
	for _, suffix := range [...]string{"~", "#", ".swp", ".swo", ".swn", ".kate-swp", ".bak", ".old", ".orig", ".save", ".tmp", "___jb_tmp___", "___jb_old___"} {
		if original, found := strings.CutSuffix(name, suffix); found && len(original) > 1 {
			names = append(names, original)
			if original[0] == '.' || original[0] == '#' {
				names = append(names, original[1:])
			}
		}
	}
	return names
}

// fold evens out letter case, and the two ways that macOS and editors write an accent.
func fold(name string) string { return norm.NFC.String(strings.ToLower(name)) }

// combinations is at least the number of patterns that a glob's {a,b} choices make.
func combinations(glob string) float64 {
	count := 1.0
	for _, group := range strings.Split(glob, "{")[1:] {
		count *= float64(1 + strings.Count(group, ","))
	}
	return count
}
