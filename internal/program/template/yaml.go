package template

import (
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// Text is a scalar as it was written, so that 3.10 does not become 3.1.
type Text string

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
	return yaml.NodeToValue(node, &l.Script)
}
