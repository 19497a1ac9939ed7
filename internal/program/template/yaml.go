package template

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// Text is a scalar as it was written, so that 3.10 does not become 3.1.
type Text string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (t *Text) UnmarshalYAML(node ast.Node) error {
	switch node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		*t = Text(node.GetToken().Value)
		return nil
	}
	return yaml.NodeToValue(node, (*string)(t))
}

// Image is an image's name, written alone or as {image: NAME}.
type Image string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (i *Image) UnmarshalYAML(node ast.Node) error {
	if node.Type() != ast.MappingType {
		return yaml.NodeToValue(node, (*string)(i))
	}
	var long struct{ Image string }
	err := yaml.NodeToValue(node, &long)
	*i = Image(long.Image)
	return err
}

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (l *Line) UnmarshalYAML(node ast.Node) error {
	if node.Type() == ast.SequenceType {
		return yaml.NodeToValue(node, &l.Words)
	}
	return l.Script.UnmarshalYAML(node)
}

// CheckShape refuses what lets a small file take the decoder a long time.
func CheckShape(text []byte) error {
	const maxDepth = 16
	depth := 0
	for _, t := range lexer.Tokenize(string(text)) {
		switch t.Type {
		case token.AliasType:
			return fmt.Errorf("line %d has a YAML alias: write the value out, or quote a text that starts with *", t.Position.Line)
		case token.SequenceStartType, token.MappingStartType:
			if depth++; depth > maxDepth {
				return errors.New("it is nested too deeply")
			}
		case token.SequenceEndType, token.MappingEndType:
			depth--
		default:
		}
	}
	return nil
}

func unknownKeys(text []byte) []string {
	var document any
	_ = yaml.Unmarshal(text, &document) // it has been decoded once
	return keysBeyond(document, reflect.TypeFor[Manifest](), "")
}

// keysBeyond lists the keys in a decoded value that have no field in its type.
func keysBeyond(value any, of reflect.Type, prefix string) (unknown []string) {
	if items, isList := value.([]any); isList && of.Kind() == reflect.Slice {
		for _, item := range items {
			unknown = append(unknown, keysBeyond(item, of.Elem(), prefix)...)
		}
	}
	members, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if member := memberType(of, key); member != nil {
			unknown = append(unknown, keysBeyond(members[key], member, prefix+key+".")...)
		} else if of.Kind() == reflect.Struct && !strings.HasPrefix(key, "x-") {
			unknown = append(unknown, prefix+key)
		}
	}
	return unknown
}

func memberType(of reflect.Type, key string) reflect.Type {
	if of.Kind() == reflect.Map {
		return of.Elem()
	} else if of.Kind() == reflect.Struct {
		for field := range of.Fields() {
			if field.Tag.Get("yaml") == key {
				return field.Type
			}
		}
	}
	return nil
}
