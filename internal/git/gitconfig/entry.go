// Package gitconfig reads git's config on the host and writes the sandbox's from it.
// Git itself does all parsing, so that both agree on what a file means.
package gitconfig

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
)

// Entry is one setting, as `git config --list` shows it: the key's first and last parts are in lower case.
type Entry struct {
	Key, Value string
	// Bare marks a key with no equals sign, which means true.
	Bare bool `json:",omitempty"`
}

// Split returns the parts of the key. A subsection may contain dots.
func (e Entry) Split() (section, subsection, name string) {
	section, rest, _ := strings.Cut(e.Key, ".")
	if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		return section, rest[:dot], rest[dot+1:]
	}
	return section, "", rest
}

// boolean returns the value if it is one of git's words for true or false.
func (e Entry) boolean() (value, ok bool) {
	switch strings.ToLower(e.Value) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0", "":
		return e.Bare, true
	}
	return false, false
}

func parseEntry(field string) Entry {
	key, value, hasValue := strings.Cut(field, "\n")
	return Entry{Key: key, Value: value, Bare: !hasValue}
}

// Parse lists the settings in a file's content. It follows no include.
func Parse(ctx context.Context, content []byte) ([]Entry, error) {
	if len(content) == 0 {
		return nil, nil
	}
	output, err := hostgit.Pipe(ctx, "/", content, "config", "--file", "-", "--no-includes", "--list", "-z")
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, field := range hostgit.Fields(output) {
		entries = append(entries, parseEntry(field))
	}
	return entries, nil
}

var (
	subsectionEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	valueEscapes      = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)
)

// Render writes a config file that Parse turns into the same entries.
func Render(entries []Entry) []byte {
	var file bytes.Buffer
	var last string
	for _, entry := range entries {
		section, subsection, name := entry.Split()
		header := "[" + section + "]\n"
		if strings.Count(entry.Key, ".") > 1 {
			header = "[" + section + ` "` + subsectionEscapes.Replace(subsection) + "\"]\n"
		} else if !strings.Contains(entry.Key, ".") {
			continue // git lists a key that precedes all sections, but never uses it
		}
		if header != last {
			file.WriteString(header)
			last = header
		}
		switch value := valueEscapes.Replace(entry.Value); {
		case entry.Bare:
			fmt.Fprintf(&file, "\t%s\n", name)
		case strings.ContainsAny(value, " ;#\r\v\f"):
			fmt.Fprintf(&file, "\t%s = \"%s\"\n", name, value)
		default:
			fmt.Fprintf(&file, "\t%s = %s\n", name, value)
		}
	}
	return file.Bytes()
}
