// Package yamlfile is the one way to read YAML that a user, a cloned project or a server wrote.
//
// It refuses what lets a small file take a decoder long, keeps 0123 and 1.10 as written where text is
// wanted, and quotes no value in an error, since that may be a secret. It takes text from package textfile.
package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

// Error is a fault on a line.
type Error struct {
	Line    int
	Problem string
	// Syntax is set if the text is not YAML, as opposed to YAML that is refused.
	Syntax bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

func faultAt(at *token.Token, format string, args ...any) *Error {
	line := 1
	if at != nil {
		line = at.Position.Line
	}
	return &Error{Line: line, Problem: fmt.Sprintf(format, args...)}
}

// File is parsed text that is within the limits.
type File struct {
	// Documents holds those that are not empty.
	Documents []ast.Node
	aliases   map[*ast.AliasNode]ast.Node
	// misread is set if a key or a value had bytes that are not UTF-8.
	misread error
}

// Parse checks the syntax and the limits. Its error is an *Error.
func Parse(text []byte) (*File, error) {
	if len(text) > textfile.MaxSize {
		return nil, faultAt(nil, "the file is larger than the limit of %d MiB", textfile.MaxSize>>20)
	}
	tokens := lexer.Tokenize(string(text))
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		fault := withoutValues(err)
		if fault.Syntax = true; hasOddSpace(text, fault.Line) {
			fault.Problem += " (there is a tab or a no-break space, where YAML needs plain spaces)"
		}
		return nil, fault
	}
	file := &File{aliases: map[*ast.AliasNode]ast.Node{}}
	if i := slices.IndexFunc(tokens, isMisread); i >= 0 {
		file.misread = faultAt(tokens[i], "a character cannot be read; save the file as UTF-8")
	}
	expanded := expansion{aliases: file.aliases, anchors: map[string]ast.Node{}}
	for _, document := range parsed.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if err := expanded.add(document.Body, nil, 0); err != nil {
			return nil, err
		}
		file.Documents = append(file.Documents, document.Body)
	}
	return file, nil
}

func isMisread(t *token.Token) bool {
	return t.Type != token.CommentType && strings.Contains(t.Origin, textfile.Unreadable)
}

// withoutValues ends the library's message where it starts to quote the file.
func withoutValues(err error) *Error {
	located, ok := errors.AsType[yaml.Error](err)
	if !ok {
		return faultAt(nil, "the file is not YAML")
	}
	problem, _, _ := strings.Cut(located.GetMessage(), ` "`)
	switch problem {
	case "mapping key":
		problem = fmt.Sprintf("the key %q is there twice", shortKey(located.GetToken().Value))
	case "unexpected key name", "non-map value is specified":
		problem = "`key: value` is expected here, with a space after the colon"
	}
	return faultAt(located.GetToken(), "%s", problem)
}

// shortKey leaves out a value that a missing colon or space has made part of its key.
func shortKey(key string) string {
	if end := strings.IndexAny(key, ":= \u00a0\t"); end > 0 {
		return key[:end] + "..."
	}
	return key
}

func hasOddSpace(text []byte, near int) bool {
	lines := strings.Split(string(text), "\n")
	around := strings.Join(lines[min(max(near-2, 0), len(lines)):min(near+1, len(lines))], "\n")
	return strings.Contains(around, "\u00a0") || strings.Contains("\n"+around, "\n\t")
}

// bare returns the value behind anchors, aliases and tags, and the tag if there is one.
func (f *File) bare(node ast.Node) (_ ast.Node, tag string) {
	for {
		switch wrapper := node.(type) {
		case *ast.AnchorNode:
			node = wrapper.Value
		case *ast.AliasNode:
			node = f.aliases[wrapper]
		case *ast.MappingKeyNode:
			node = wrapper.Value
		case *ast.TagNode:
			node, tag = wrapper.Value, wrapper.Start.Value
		default:
			return node, tag
		}
	}
}

// written returns a scalar's text.
func written(node ast.Node) (text string, isScalar bool) {
	switch node := node.(type) {
	case *ast.LiteralNode:
		return node.Value.Value, true
	case *ast.StringNode:
		return node.Value, true
	case ast.ScalarNode:
		return node.GetToken().Value, true
	}
	return "", false
}

type entry struct {
	at    *token.Token
	key   string
	value ast.Node
}

// entries lists a mapping's own entries, and then those that << brings in. The first of a key counts.
func (f *File) entries(mapping *ast.MappingNode) (own []entry, err error) {
	var merged []entry
	for _, pair := range mapping.Values {
		name, _ := f.bare(pair.Key)
		key, isScalar := written(name)
		if !isScalar {
			return nil, faultAt(pair.Start, "a key must be text")
		} else if name.Type() != ast.MergeKeyType {
			own = append(own, entry{name.GetToken(), key, pair.Value})
			continue
		}
		value, _ := f.bare(pair.Value)
		sources := []ast.Node{value}
		if list, isList := value.(*ast.SequenceNode); isList {
			sources = list.Values
		}
		for _, source := range sources {
			source, _ = f.bare(source)
			other, isMapping := source.(*ast.MappingNode)
			if !isMapping {
				return nil, faultAt(pair.Start, "<< takes a section, or a list of them")
			}
			more, err := f.entries(other)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		}
	}
	return append(own, merged...), nil
}
