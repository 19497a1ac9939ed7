package agent

import (
	"strconv"
	"strings"
)

// Template is the text of a JSON or TOML file. ${NAME} stands for a variable's value
// as a quoted string, and ${if NAME} for nothing. A line that names an empty variable is left out.
type Template string

// Render fills the template in from env, a list of NAME=value.
func (t Template) Render(env []string) []byte {
	var text []byte
	for line := range strings.Lines(string(t)) {
		text = append(text, renderLine(line, env)...)
	}
	return text
}

func renderLine(line string, env []string) string {
	var rendered strings.Builder
	for {
		before, rest, _ := strings.Cut(line, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return rendered.String() + line
		}
		name, conditionOnly := strings.CutPrefix(name, "if ")
		value, _ := lookup(env, name)
		// JSON, TOML and Go quote printable text alike, and no address or key holds anything else.
		if value == "" || strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
			return ""
		}
		rendered.WriteString(before)
		if !conditionOnly {
			rendered.WriteString(strconv.Quote(strings.ToValidUTF8(value, "\uFFFD")))
		}
		line = after
	}
}

func lookup(env []string, name string) (value string, set bool) {
	for _, entry := range env {
		if rest, found := strings.CutPrefix(entry, name+"="); found {
			value, set = rest, true
		}
	}
	return value, set
}
