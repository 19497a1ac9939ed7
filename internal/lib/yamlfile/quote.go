package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// maxUnmeasured is how many aliases can do no harm in a file that only another parser understands.
const maxUnmeasured = 12

// Prepare readies text for another decoder, such as Compose's. It applies the limits, and puts quotes around
// numbers, dates and booleans at the keys where isText says so. Every line keeps its number.
// The other decoder has the last word on syntax.
func Prepare(text []byte, isText func(keys []string) bool) ([]byte, error) {
	file, err := Parse(text)
	if fault, _ := errors.AsType[*Error](err); fault != nil {
		if fault.Syntax && (!bytes.Contains(text, []byte("&")) || bytes.Count(text, []byte("*")) <= maxUnmeasured) {
			return text, nil
		}
		return nil, err
	} else if file.misread != nil {
		return nil, file.misread
	}
	q := quoter{File: file, isText: isText, found: map[*token.Token]bool{}}
	for _, document := range file.Documents {
		q.visit(document, nil)
	}
	lines := strings.SplitAfter(string(text), "\n")
	lastFirst := func(a, b *token.Token) int { return cmp.Compare(b.Position.Column, a.Position.Column) }
	for _, t := range slices.SortedFunc(maps.Keys(q.found), lastFirst) {
		if at := t.Position; q.found[t] && at.Line <= len(lines) {
			lines[at.Line-1] = quotedAt(lines[at.Line-1], at.Column-1, t.Value)
		}
	}
	return []byte(strings.Join(lines, "")), nil
}

// quotedAt changes nothing unless the whole word is at that column: the lexer's count can be off after a tab or a tag.
func quotedAt(line string, column int, word string) string {
	const longest = 4 << 10
	if len(line) > longest || column < 0 || column >= len([]rune(line)) {
		return line
	}
	before := string([]rune(line)[:column])
	after, found := strings.CutPrefix(line[len(before):], word)
	if !found || before != "" && !strings.ContainsAny(before[len(before)-1:], " \t[,") || after != "" && !strings.ContainsAny(after[:1], " \t\n,]}") {
		return line
	}
	return before + `"` + word + `"` + after
}

type quoter struct {
	*File
	isText func(keys []string) bool
	// found is false for a value that an alias also puts where it is not text.
	found map[*token.Token]bool
}

func (q quoter) visit(node ast.Node, keys []string) {
	node, tag := q.bare(node)
	switch node := node.(type) {
	case *ast.MappingNode:
		entries, _ := q.entries(node) // the other decoder says what is wrong
		for _, entry := range entries {
			// What an extension holds has its meaning where an alias puts it.
			if place := append(keys, entry.key); !strings.HasPrefix(entry.key, "x-") || q.isText(place) {
				q.visit(entry.value, place)
			}
		}
	case *ast.SequenceNode:
		for _, item := range node.Values {
			q.visit(item, keys)
		}
	default:
		if t := node.GetToken(); tag == "" && mayBeMisread(t) {
			everywhere, seen := q.found[t]
			q.found[t] = (everywhere || !seen) && q.isText(keys)
		}
	}
}

func mayBeMisread(t *token.Token) bool {
	switch t.Type {
	case token.SingleQuoteType, token.DoubleQuoteType, token.NullType:
		return false
	case token.BoolType:
		return t.Value != strings.ToLower(t.Value)
	case token.IntegerType:
		number, _ := strconv.Atoi(t.Value)
		return t.Value != strconv.Itoa(number)
	case token.InfinityType, token.NanType:
		return true
	default:
		return strings.IndexAny(t.Value, "0123456789+-.") == 0 && strings.Trim(t.Value, "0123456789+-.:_abcdefABCDEFoOxXTZ") == ""
	}
}
