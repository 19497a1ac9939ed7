package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

// Decode turns the merged section, as Compose loaded it, into valid settings.
func Decode(extension any) (Settings, error) {
	s := Settings{Network: Network{Mode: Allowlist}}
	err := fields(map[string]decoder{
		"packages":       list(&s.Packages, debianPackage),
		"sudo":           one(&s.Sudo, boolean),
		"partial_covers": one(&s.PartialCovers, boolean),
		"host_caches":    one(&s.HostCaches, boolean),
		"network": fields(map[string]decoder{
			"mode":       one(&s.Network.Mode, mode),
			"allow":      list(&s.Network.Allow, checked(netrule.ParseRule)),
			"host_ports": list(&s.Network.HostPorts, port),
		}),
		"secrets":     table(&s.Secrets, variableName, func(hosts *[]string) decoder { return list(hosts, checked(netrule.ParseOrigin)) }),
		"toolchains":  table(&s.Toolchains, word, func(packages *[]string) decoder { return list(packages, debianPackage) }),
		"image_files": table(&s.ImageFiles, imagePath, func(content *string) decoder { return one(content, text) }),
		"registries":  list(&s.Registries, text),
	})([]string{Key}, extension)
	return s, err
}

// CheckFile finds what Decode objects to in one Compose file, and gives its line.
// It cannot judge a value with a ${VARIABLE} in it.
func CheckFile(name string, text []byte) error {
	text, err := yamlfile.Prepare(text, func(keys []string) bool { return len(keys) > 0 && keys[0] == Key })
	file, _ := yamlfile.Parse(text)
	if err != nil || file == nil {
		return nil //nolint:nilerr // loading the file reports that
	}
	for _, document := range file.Documents {
		var content map[string]any
		if yaml.NodeToValue(document, &content) != nil {
			continue
		}
		var bad *fault
		if _, err := Decode(content[Key]); errors.As(err, &bad) && !strings.Contains(err.Error(), "${") {
			return fmt.Errorf("%s:%d: %w", name, lineOf(document, bad.at), err)
		}
	}
	return nil
}

// lineOf follows keys and list indexes as far as they are written out.
func lineOf(node ast.Node, at []string) int {
	line := node.GetToken().Position.Line
	for _, step := range at {
		switch parent := node.(type) {
		case *ast.MappingNode:
			i := slices.IndexFunc(parent.Values, func(entry *ast.MappingValueNode) bool { return entry.Key.GetToken().Value == step })
			if i < 0 {
				return line
			}
			node, line = parent.Values[i].Value, parent.Values[i].Key.GetToken().Position.Line
		case *ast.SequenceNode:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent.Values) {
				return parent.Values[i].GetToken().Position.Line
			}
		}
	}
	return line
}

// fault is a bad value, and the keys and indexes that lead to it.
type fault struct {
	at    []string
	cause error
}

func (f *fault) Error() string { return strings.Join(f.at, ".") + ": " + f.cause.Error() }

// A decoder stores the value found at a place. A key with nothing after it counts as absent.
type decoder func(at []string, value any) error

func one[T any](target *T, parse func(any) (T, error)) decoder {
	return func(at []string, value any) (err error) {
		if value == nil {
			return nil
		}
		if *target, err = parse(value); err != nil {
			return &fault{at, err}
		}
		return nil
	}
}

func list[T any](target *[]T, parse func(any) (T, error)) decoder {
	return func(at []string, value any) error {
		items, isList := value.([]any)
		if !isList && value != nil {
			return &fault{at, errors.New("must be a list, such as [a, b]")}
		}
		for i, item := range items {
			parsed, err := parse(item)
			if err != nil {
				return &fault{append(at, strconv.Itoa(i)), err}
			}
			*target = append(*target, parsed)
		}
		return nil
	}
}

func mapping(entry func(key string) (decoder, error)) decoder {
	return func(at []string, value any) error {
		entries, isMap := value.(map[string]any)
		if !isMap && value != nil {
			return &fault{at, errors.New("must hold `key: value` lines")}
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			decode, err := entry(key)
			if err != nil {
				return &fault{append(at, key), err}
			}
			if err := decode(append(at, key), entries[key]); err != nil {
				return err
			}
		}
		return nil
	}
}

func fields(known map[string]decoder) decoder {
	return mapping(func(key string) (decoder, error) {
		if known[key] == nil {
			return nil, fmt.Errorf("unknown key %q; use one of %s", key, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		return known[key], nil
	})
}

func table[T any](target *map[string]T, checkKey func(any) (string, error), into func(*T) decoder) decoder {
	return mapping(func(key string) (decoder, error) {
		_, err := checkKey(key)
		return func(at []string, value any) error {
			var entry T
			err := into(&entry)(at, value)
			if *target == nil {
				*target = map[string]T{}
			}
			(*target)[key] = entry
			return err
		}, err
	})
}
