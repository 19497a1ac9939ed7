package trust

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// section returns a YAML mapping, or an empty one for any other value.
func section(value any) model {
	if mapping, ok := value.(model); ok {
		return mapping
	}
	return model{}
}

// sorted yields a YAML mapping in order.
func sorted(value any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		mapping := section(value)
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			if !yield(key, mapping[key]) {
				return
			}
		}
	}
}

// sections yields a mapping of mappings, such as services, in order.
func sections(value any) iter.Seq2[string, model] {
	return func(yield func(string, model) bool) {
		for key, value := range sorted(value) {
			if !yield(key, section(value)) {
				return
			}
		}
	}
}

// list returns a YAML list. Any other value counts as a list of one.
func list(value any) []any {
	if items, ok := value.([]any); ok || value == nil {
		return items
	}
	return []any{value}
}

// show writes a YAML value on one line.
func show(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	if data, err := json.Marshal(value); err == nil {
		return string(data)
	}
	return fmt.Sprint(value)
}
