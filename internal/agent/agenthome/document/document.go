// Package document edits agents' settings files as plain trees of maps, lists and values.
package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/agentbox-cli/agentbox/internal/lib/jsonfile"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/tomlfile"
)

// Object is a JSON object or a TOML table.
type Object = map[string]any

// Document is a file's content.
type Document struct {
	Root Object
	// extension tells the format.
	extension string
	// rank is each JSON member's place in the file, by path. In some settings the last matching rule wins.
	rank map[string]int
}

// Parse reads TOML if the name ends in .toml, lines of key = value if it has no
// extension, and otherwise JSON, which may have comments. No text is an empty document.
func Parse(name string, raw []byte) (*Document, error) {
	d := &Document{Root: Object{}, extension: filepath.Ext(name), rank: map[string]int{}}
	text := textfile.Decode(raw)
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return d, nil
	case d.extension == "":
		for _, line := range textfile.Lines(text) {
			if key, value, assigns := strings.Cut(line.Text, "="); assigns {
				d.Root[strings.TrimSpace(key)] = strings.TrimSpace(value)
			}
		}
		return d, nil
	case d.extension == ".toml":
		var err error
		d.Root, err = tomlfile.Decode(text)
		return d, err
	}
	tree, err := jsonfile.Parse(text)
	if err != nil {
		return nil, err
	}
	if tree.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	tree.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(tree.Pack()))
	decoder.UseNumber()
	if err := decoder.Decode(&d.Root); err != nil {
		return nil, err
	}
	d.rankMembers("", tree)
	return d, nil
}

func (d *Document) rankMembers(path string, value hujson.Value) {
	const maxPath = 1 << 10
	if object, ok := value.Value.(*hujson.Object); ok && len(path) < maxPath {
		for i, member := range object.Members {
			child := path + "\x00" + member.Name.Value.(hujson.Literal).String()
			d.rank[child] = i + 1
			d.rankMembers(child, member.Value)
		}
	}
}

// OrderLike puts the members that other has too in other's order, before the rest.
func (d *Document) OrderLike(other *Document) {
	for path, rank := range other.rank {
		d.rank[path] = rank - len(other.rank) - 1
	}
}

// Encode returns the file's text, without comments.
func (d *Document) Encode() ([]byte, error) {
	var text bytes.Buffer
	switch d.extension {
	case ".toml":
		return toml.Marshal(d.Root)
	case "":
		for key, value := range children(d.Root) {
			fmt.Fprintf(&text, "%s = %v\n", key, value)
		}
		return text.Bytes(), nil
	}
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(ordered{d.rank, "", d.Root})
	return text.Bytes(), err
}

// ordered encodes a value with its members sorted by rank.
type ordered struct {
	rank  map[string]int
	path  string
	value any
}

func (o ordered) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	object, isObject := o.value.(Object)
	if !isObject {
		err := encoder.Encode(o.value)
		return text.Bytes(), err
	}
	names := slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(o.rank[o.path+"\x00"+a]-o.rank[o.path+"\x00"+b], cmp.Compare(a, b))
	})
	text.WriteByte('{')
	for i, name := range names {
		if i > 0 {
			text.WriteByte(',')
		}
		_ = encoder.Encode(name) // a string always encodes
		text.WriteByte(':')
		if err := encoder.Encode(ordered{o.rank, o.path + "\x00" + name, object[name]}); err != nil {
			return nil, err
		}
	}
	text.WriteByte('}')
	return text.Bytes(), nil
}
