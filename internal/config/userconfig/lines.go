package userconfig

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
)

type mapping = map[string]any

// withValue sets the value at a path of YAML text, or removes it if it is empty. Only that entry's lines change:
// an encoder would lay the whole file out anew. The result is read back, so a layout that this does not follow is an error.
func withValue(text string, path []string, value string) (string, error) {
	want, err := decode(text)
	if err != nil {
		return "", err
	}
	want = assigned(want, path, value)
	var lines []string
	if text != "" {
		lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	edited := strings.Join(append(spliced(lines, want, path, ""), ""), "\n")
	if got, err := decode(edited); err != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		return "", errors.New("its layout is too unusual to change safely")
	}
	return edited, nil
}

func decode(text string) (mapping, error) {
	var root yamlfile.Text
	err := yamlfile.Decode([]byte(text), &root)
	entries, isMapping := root.(mapping)
	if root != nil && !isMapping {
		return nil, errors.New("it must hold `key: value` lines")
	}
	return entries, err
}

// assigned also removes the mappings that a removal leaves empty.
func assigned(parent mapping, path []string, value string) mapping {
	if parent == nil {
		parent = mapping{}
	}
	child, _ := parent[path[0]].(mapping)
	if len(path) > 1 {
		child = assigned(child, path[1:], value)
	}
	switch {
	case len(path) > 1 && len(child) > 0:
		parent[path[0]] = child
	case value == "":
		delete(parent, path[0])
	default:
		parent[path[0]] = value
	}
	return parent
}

// spliced makes the entry path[0] among the lines of one mapping agree with want.
func spliced(lines []string, want mapping, path []string, indent string) []string {
	if first := slices.IndexFunc(lines, isContent); first >= 0 {
		indent = indentOf(lines[first])
	}
	value, wanted := want[path[0]]
	start := slices.IndexFunc(lines, func(line string) bool {
		key, _, _ := strings.Cut(line, ":")
		return indentOf(line) == indent && strings.Trim(key, ` "'`) == path[0]
	})
	if start < 0 {
		if wanted {
			return slices.Concat(lines, rendered(indent, path[0], value))
		}
		return lines
	}
	end := start + 1
	for i := end; i < len(lines) && (!isContent(lines[i]) || len(indentOf(lines[i])) > len(indent)); i++ {
		if isContent(lines[i]) {
			end = i + 1
		}
	}
	comment := commentOf(lines[start])
	if child, ok := value.(mapping); ok && strings.HasSuffix(strings.TrimSpace(strings.TrimSuffix(lines[start], comment)), ":") {
		return slices.Concat(lines[:start+1], spliced(lines[start+1:end], child, path[1:], indent+"  "), lines[end:])
	}
	var entry []string
	if wanted {
		entry = rendered(indent, path[0], value)
		entry[0] += comment
	} else { // comments may hold entries that are switched off
		entry = slices.DeleteFunc(slices.Clone(lines[start:end]), isContent)
	}
	return slices.Concat(lines[:start], entry, lines[end:])
}

func rendered(indent, key string, value any) []string {
	lead := indent + scalar(key) + ":"
	switch value := value.(type) {
	case mapping:
		lines := []string{lead}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, rendered(indent+"  ", name, value[name])...)
		}
		return lines
	case string:
		return []string{lead + " " + scalar(value)}
	case nil:
		return []string{lead}
	}
	return []string{fmt.Sprint(lead, " ", value)}
}

// scalar quotes text unless it reads back as itself.
func scalar(text string) string {
	if number, err := strconv.ParseUint(text, 10, 32); err == nil && strconv.FormatUint(number, 10) == text {
		return text
	}
	quoted := strings.ReplaceAll(strconv.Quote(text), textfile.Unreadable, `\ufffd`)
	if plain, _ := decode("k: " + text + "\n"); plain["k"] == text && quoted[1:len(quoted)-1] == text && !token.IsNeedQuoted(text) {
		return text
	}
	return quoted
}

// commentOf returns the comment at a line's end, with the space before it.
func commentOf(line string) string {
	tokens := lexer.Tokenize(line)
	if len(tokens) == 0 || tokens[len(tokens)-1].Type != token.CommentType {
		return ""
	}
	before, _ := strings.CutSuffix(line, "#"+tokens[len(tokens)-1].Value)
	return line[len(strings.TrimRight(before, " \t")):]
}

func isContent(line string) bool {
	text := strings.TrimSpace(line)
	return text != "" && text[0] != '#' && text != "---"
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }
