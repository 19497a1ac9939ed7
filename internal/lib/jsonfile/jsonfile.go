// Package jsonfile is the one way to read a settings file in JSON, which may have comments and trailing commas.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	// maxDepth keeps the parser, which recurses, far from the stack's limit.
	maxDepth = 64
	// maxValues bounds the tree's memory.
	maxValues = 1 << 20
)

// Parse takes text from package textfile, and returns a tree with every value's place in it.
func Parse(text []byte) (hujson.Value, error) {
	if err := checkLimits(text); err != nil {
		return hujson.Value{}, err
	}
	tree, err := hujson.Parse(append(bytes.Clone(text), '\n')) // a comment needs its line's end
	if err != nil {
		problem := strings.TrimPrefix(err.Error(), "hujson: ")
		if before, _, found := strings.Cut(problem, "invalid literal"); found { // it would quote what may be a secret
			problem = before + "a value is not JSON; check its quotes and backslashes"
		}
		return tree, errors.New(problem)
	}
	return tree, nil
}

func checkLimits(text []byte) error {
	depth, values := 0, 0
	for len(text) > 0 {
		first := text[0]
		switch text = text[1:]; {
		case first == '"':
			for len(text) > 0 && text[0] != '"' {
				if text[0] == '\\' && len(text) > 1 {
					text = text[1:]
				}
				text = text[1:]
			}
			text = bytes.TrimPrefix(text, []byte(`"`))
		case first == '/' && bytes.HasPrefix(text, []byte("/")):
			_, text, _ = bytes.Cut(text, []byte("\n"))
		case first == '/' && bytes.HasPrefix(text, []byte("*")):
			_, text, _ = bytes.Cut(text[1:], []byte("*/"))
		case first == '[', first == '{':
			depth, values = depth+1, values+1
		case first == ']', first == '}':
			depth--
		case first == ',':
			values++
		}
		if depth > maxDepth {
			return fmt.Errorf("it is nested too deeply: the limit is %d levels", maxDepth)
		} else if values > maxValues {
			return errors.New("it holds too many values")
		}
	}
	return nil
}
