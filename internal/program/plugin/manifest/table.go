package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// table is a TOML table whose readers note a fault and go on, so that an author sees all faults at once.
type table struct {
	// prefix is the table's dotted name with a dot at its end, or empty at the top.
	prefix string
	values map[string]any
	faults *[]string
}

// fault keeps only the first fault of a key, since the later ones follow from it.
func (t table) fault(key, format string, args ...any) {
	subject := t.prefix + key + " "
	if recent := *t.faults; len(recent) == 0 || !strings.HasPrefix(recent[len(recent)-1], subject+"must ") {
		*t.faults = append(recent, subject+fmt.Sprintf(format, args...))
	}
}

// has reports whether a key is set.
func (t table) has(key string) bool { return t.values[key] != nil }

// require notes the keys that are not set.
func (t table) require(keys ...string) {
	for _, key := range keys {
		if !t.has(key) {
			t.fault(key, "must be set")
		}
	}
}

func value[T any](t table, key, kind string) T {
	typed, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.fault(key, "must be %s", kind)
	}
	return typed
}

func (t table) text(key string) string { return value[string](t, key, "a string in quotes") }
func (t table) flag(key string) bool   { return value[bool](t, key, "true or false") }

func (t table) table(key string) table {
	return table{prefix: t.prefix + key + ".", values: value[map[string]any](t, key, "a table"), faults: t.faults}
}

func (t table) number(key string, least, most, byDefault int) int {
	if !t.has(key) {
		return byDefault
	}
	number, ok := t.values[key].(int64)
	if !ok || number < int64(least) || number > int64(most) {
		t.fault(key, "must be a whole number from %d to %d", least, most)
	}
	return int(number)
}

// list is never nil, so that a missing list equals an empty one in a receipt.
func (t table) list(key string) []string {
	words, ok := stringList(t.values[key])
	if !ok && t.has(key) {
		t.fault(key, "must be a list of strings")
	}
	return words
}

func stringList(list any) ([]string, bool) {
	items, ok := list.([]any)
	words := []string{}
	for _, item := range items {
		word, ok := item.(string)
		if !ok {
			return []string{}, false
		}
		words = append(words, word)
	}
	return words, ok
}

// among notes the words of a key that are not allowed.
func (t table) among(key string, allowed []string, words ...string) {
	for _, word := range words {
		if !slices.Contains(allowed, word) {
			t.fault(key, "has %q, which is not one of: %s", word, strings.Join(allowed, ", "))
		}
	}
}

// subset is a list whose words are all allowed.
func (t table) subset(key string, allowed ...string) []string {
	words := t.list(key)
	t.among(key, allowed, words...)
	return words
}
