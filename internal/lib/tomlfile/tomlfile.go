// Package tomlfile is the one way to read TOML that a user, a plugin's author or a sandbox wrote.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	// maxKeys counts each part of a dotted key. The decoder's time grows with its square.
	maxKeys  = 10_000
	maxDepth = 64
)

// Decode takes text from package textfile. The result is not nil unless there is an error.
func Decode(text []byte) (map[string]any, error) {
	var parser unstable.Parser
	keys := 0
	for parser.Reset(text); parser.NextExpression(); { // the decoder reports bad syntax
		if !measure(parser.Expression(), 0, &keys) {
			return nil, fmt.Errorf("it is nested too deeply: the limit is %d levels", maxDepth)
		} else if keys > maxKeys {
			return nil, fmt.Errorf("it has more than the limit of %d keys", maxKeys)
		}
	}
	root := map[string]any{}
	err := toml.Unmarshal(text, &root)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && bytes.ContainsRune(lines[line-1], '\u00a0') {
			err = fmt.Errorf("%w (the line has a no-break space, where TOML needs a plain one)", err)
		}
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return root, err
}

// measure counts keys, and reports whether the node is shallow enough.
func measure(node *unstable.Node, depth int, keys *int) bool {
	switch node.Kind {
	case unstable.KeyValue, unstable.Table, unstable.ArrayTable:
		for parts := node.Key(); parts.Next(); depth++ {
			*keys++
		}
	case unstable.Array:
		depth++
	default:
	}
	for children := node.Children(); children.Next(); {
		if depth > maxDepth || !measure(children.Node(), depth, keys) {
			return false
		}
	}
	return true
}
