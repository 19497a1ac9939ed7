// Package gitignore matches paths as git's ignore files do. It needs no git and no repository.
package gitignore

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules is one ignore file.
type Rules []rule

type rule struct {
	glob string
	// suffix is plain text that every match ends with. It rules out most names quickly.
	suffix                         string
	anchored, folderOnly, included bool
}

// Parse reads an ignore file. Like git, it takes a UTF-8 mark and CRLF, and no other encoding.
func Parse(text []byte) Rules {
	var rules Rules
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.included = strings.CutPrefix(line, "!")
		line, r.folderOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		r.suffix = line[strings.LastIndexAny(line, `*?]\/`)+1:]
		if r.glob = toGlob(strings.TrimPrefix(line, "/")); doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	return rules
}

func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); escapes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// toGlob bridges the differences: git has no braces, has named classes, and its dir/** leaves dir itself out.
func toGlob(pattern string) string {
	if strings.ContainsAny(pattern, "{}:") {
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
			"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
			"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\n\r", "[:blank:]", " \t").Replace(pattern)
	}
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if len(part) > 1 && strings.Trim(part, "*") == "" {
			parts[i] = "**"
			continue
		}
		for strings.Contains(parts[i], "**") && !strings.Contains(part, `\`) {
			parts[i] = strings.ReplaceAll(parts[i], "**", "*")
		}
	}
	if parts[len(parts)-1] == "**" {
		parts = append(parts, "*")
	}
	return strings.Join(parts, "/")
}

// Match applies the last rule that matches a path, which is relative to the ignore file's folder.
// It does not look at the folders above the path.
func (rules Rules) Match(name string, isFolder bool) (ignored, matched bool) {
	base := path.Base(name)
	for _, r := range slices.Backward(rules) {
		subject := base
		if r.anchored {
			subject = name
		}
		if (isFolder || !r.folderOnly) && strings.HasSuffix(base, r.suffix) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.included, true
		}
	}
	return false, false
}
