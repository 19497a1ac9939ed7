package yamlfile

import (
	"math"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// The limits are far above any real file's needs. The parser's time grows with the square of most of them.
const (
	maxTokens    = 50_000
	maxDepth     = 32
	maxEntries   = 5_000
	maxKeyLength = 512
	// maxExpanded is in bytes, with every alias written out, and valueSize more for each value.
	maxExpanded = 4 << 20
	valueSize   = 32
)

func tooDeep(at *token.Token) error {
	return faultAt(at, "it is nested too deeply: the limit is %d levels", maxDepth)
}

// checkTokens applies the limits that the parser itself needs.
func checkTokens(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return faultAt(tokens[maxTokens], "the file holds too many values")
	}
	var open levels
	wrappers := 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, level{column: inBrackets})
		case token.SequenceEndType, token.MappingEndType:
			if open.inBrackets() {
				open = open[:len(open)-1]
			}
		case token.AnchorType, token.TagType:
			wrappers++
		case token.CollectEntryType:
			if wrappers = 0; open.inBrackets() {
				open[len(open)-1].entries++
			}
		case token.MappingValueType:
			key := tokens[max(i-1, 0)]
			if len(key.Value) > maxKeyLength {
				return faultAt(t, "a key is longer than the limit of %d bytes", maxKeyLength)
			}
			open, wrappers = open.withEntryAt(key.Position.Column), 0
		case token.SequenceEntryType, token.MappingKeyType:
			if open.inBrackets() {
				wrappers++
			} else {
				open, wrappers = open.withEntryAt(t.Position.Column), 0
			}
		default:
		}
		if len(open)+wrappers > maxDepth {
			return tooDeep(t)
		} else if len(open) > 0 && open[len(open)-1].entries > maxEntries {
			return faultAt(t, "a list or a section is longer than the limit of %d entries", maxEntries)
		}
	}
	return nil
}

// levels are the lists and sections around a token, the innermost last.
type levels []level

type level struct{ column, entries int }

// inBrackets is the column of a level where indentation means nothing.
const inBrackets = math.MinInt

func (l levels) inBrackets() bool { return len(l) > 0 && l[len(l)-1].column == inBrackets }

func (l levels) withEntryAt(column int) levels {
	if l.inBrackets() {
		return l
	}
	for len(l) > 0 && l[len(l)-1].column > column {
		l = l[:len(l)-1]
	}
	if len(l) == 0 || l[len(l)-1].column < column {
		l = append(l, level{column: column})
	}
	l[len(l)-1].entries++
	return l
}

// expansion measures a file as a decoder sees it, and notes what each alias stands for.
type expansion struct {
	anchors map[string]ast.Node
	aliases map[*ast.AliasNode]ast.Node
	size    int
}

// add takes a node, and the alias that led to it, if any.
func (e *expansion) add(node ast.Node, through *ast.AliasNode, depth int) error {
	if node == nil {
		return faultAt(nil, "the file is not YAML")
	}
	at := node.GetToken()
	if through != nil {
		at = through.GetToken()
	}
	text, _ := written(node)
	if e.size += valueSize + len(text); e.size > maxExpanded {
		return faultAt(at, "with its aliases written out, the file is larger than the limit of %d MiB", maxExpanded>>20)
	} else if depth > 2*maxDepth { // anchors and aliases count too
		return tooDeep(at)
	}
	var children []ast.Node
	switch node := node.(type) {
	case *ast.AliasNode:
		if through == nil {
			through, e.aliases[node] = node, e.anchors[node.Value.GetToken().Value]
		}
		if e.aliases[node] == nil {
			return faultAt(at, "an alias has no anchor before it; put a text that starts with * in quotes")
		}
		children = append(children, e.aliases[node])
	case *ast.AnchorNode:
		err := e.add(node.Value, through, depth+1)
		if through == nil { // only now, so that nothing can hold itself
			e.anchors[node.Name.GetToken().Value] = node.Value
		}
		return err
	case *ast.TagNode:
		children = append(children, node.Value)
	case *ast.MappingKeyNode:
		children = append(children, node.Value)
	case *ast.SequenceNode:
		children = node.Values
	case *ast.MappingNode:
		for _, entry := range node.Values {
			children = append(children, entry.Key, entry.Value)
		}
	}
	for _, child := range children {
		if err := e.add(child, through, depth+1); err != nil {
			return err
		}
	}
	return nil
}
