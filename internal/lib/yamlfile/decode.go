package yamlfile

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// Text takes any shape, with every scalar as a string. A type that decodes itself gets its nodes in that form.
type Text any

// Decode fills the value that target points to. It refuses a key that has no field, unless that starts with x-.
func Decode(text []byte, target any) error {
	_, err := decode(text, target, true)
	return err
}

// DecodeKnown is Decode for a format that other programs add to. It returns the keys that it ignored.
func DecodeKnown(text []byte, target any) (ignored []string, err error) {
	return decode(text, target, false)
}

func decode(text []byte, target any, strict bool) ([]string, error) {
	file, err := Parse(text)
	if err != nil || len(file.Documents) == 0 {
		return nil, err
	} else if strict && file.misread != nil {
		return nil, file.misread
	} else if len(file.Documents) > 1 {
		return nil, faultAt(file.Documents[1].GetToken(), "a second document starts here; remove the --- above it")
	}
	f := fitter{File: file, strict: strict}
	node, err := f.fit(file.Documents[0], reflect.TypeOf(target), "")
	if err != nil || node.Type() == ast.NullType {
		return nil, err
	}
	if err := yaml.NodeToValue(node, target); err != nil {
		return nil, withoutValues(err)
	}
	slices.Sort(f.ignored)
	return slices.Compact(f.ignored), nil
}

// fitter copies a document for the decoder: without aliases, and with each scalar of the kind that its place wants.
type fitter struct {
	*File
	strict  bool
	ignored []string
}

func (f *fitter) fit(wrapped ast.Node, want reflect.Type, path string) (ast.Node, error) {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if reflect.PointerTo(want).Implements(reflect.TypeFor[yaml.NodeUnmarshaler]()) {
		want = reflect.TypeFor[Text]()
	}
	node, tag := f.bare(wrapped)
	kind := want.Kind()
	switch node := node.(type) {
	case *ast.MappingNode:
		if kind == reflect.Struct || kind == reflect.Map || kind == reflect.Interface {
			return f.fitMapping(node, want, path)
		}
	case *ast.SequenceNode:
		if kind == reflect.Slice || kind == reflect.Interface {
			return f.fitList(node, want, path)
		}
	default:
		// To YAML, a password such as !abc or &abc is a mark on an empty value.
		if tag != "" && tag != "!!str" || wrapped.Type() == ast.AnchorType && node.Type() == ast.NullType {
			return nil, faultAt(wrapped.GetToken(), "%s starts with ! or &; put it in quotes", subject(path))
		} else if fitted := fitScalar(node, want, tag); fitted != nil {
			return fitted, nil
		}
	}
	return nil, faultAt(wrapped.GetToken(), "%s must %s", subject(path), expectation(kind))
}

func subject(path string) string { return cmp.Or(strings.TrimPrefix(path, "."), "the file") }

func expectation(kind reflect.Kind) string {
	switch kind {
	case reflect.Struct, reflect.Map:
		return "hold `key: value` lines, with a plain space after each colon"
	case reflect.Slice:
		return "be a list, such as [a, b]"
	case reflect.Bool:
		return "be true or false"
	case reflect.Int, reflect.Int64:
		return "be a whole number"
	case reflect.Float64:
		return "be a number"
	default:
		return "be text; put it in quotes"
	}
}

// fitScalar returns nil for a value that does not fit.
func fitScalar(node ast.Node, want reflect.Type, tag string) ast.Node {
	text, _ := written(node)
	switch kind := want.Kind(); {
	case node.Type() == ast.NullType, want == reflect.TypeFor[any]() && tag == "":
		return node
	case kind == reflect.String, kind == reflect.Interface:
		return textNode(node.GetToken(), text)
	case kind == reflect.Bool:
		if truth, ok := Boolean(text); ok {
			return &ast.BoolNode{BaseNode: &ast.BaseNode{}, Token: node.GetToken(), Value: truth}
		}
	case kind == reflect.Float64, kind == reflect.Int, kind == reflect.Int64: // decimal, also with a 0 in front
		number, err := strconv.ParseFloat(text, 64)
		if err == nil && math.Abs(number) < 1<<53 && (kind == reflect.Float64 || number == math.Trunc(number)) {
			return &ast.FloatNode{BaseNode: &ast.BaseNode{}, Token: node.GetToken(), Value: number}
		}
	}
	return nil
}

// Boolean reads the words that people write for true and false.
func Boolean(text string) (truth, ok bool) {
	truth = slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
	return truth, truth || slices.Contains([]string{"false", "no", "off"}, strings.ToLower(text))
}

func textNode(at *token.Token, text string) *ast.StringNode {
	return &ast.StringNode{BaseNode: &ast.BaseNode{}, Token: at, Value: text}
}

func (f *fitter) fitList(list *ast.SequenceNode, want reflect.Type, path string) (ast.Node, error) {
	if want.Kind() == reflect.Slice {
		want = want.Elem()
	}
	fitted := ast.Sequence(list.Start, false)
	for _, item := range list.Values {
		value, err := f.fit(item, want, path)
		if err != nil {
			return nil, err
		}
		fitted.Values = append(fitted.Values, value)
	}
	return fitted, nil
}

func (f *fitter) fitMapping(mapping *ast.MappingNode, want reflect.Type, path string) (ast.Node, error) {
	entries, err := f.entries(mapping)
	if err != nil {
		return nil, err
	}
	fitted, seen := ast.Mapping(mapping.Start, false), map[string]bool{}
	for _, entry := range entries {
		member, place := memberType(want, entry.key), path+"."+shortKey(entry.key)
		switch {
		case seen[entry.key], member == nil && strings.HasPrefix(entry.key, "x-"):
		case member == nil && f.strict:
			return nil, faultAt(entry.at, "unknown key %q", subject(place))
		case member == nil:
			f.ignored = append(f.ignored, subject(place))
		default:
			value, err := f.fit(entry.value, member, place)
			if err != nil {
				return nil, err
			}
			fitted.Values = append(fitted.Values, ast.MappingValue(entry.at, textNode(entry.at, entry.key), value))
		}
		seen[entry.key] = true
	}
	return fitted, nil
}

// memberType returns nil for a key that a struct has no field for.
func memberType(of reflect.Type, key string) reflect.Type {
	if of.Kind() == reflect.Map {
		return of.Elem()
	} else if of.Kind() != reflect.Struct {
		return of
	}
	for _, field := range reflect.VisibleFields(of) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" && cmp.Or(name, strings.ToLower(field.Name)) == key {
			return field.Type
		}
	}
	return nil
}
