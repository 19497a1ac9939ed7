package document

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Path leads from the root to a value. A list's items are named by their index.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Matches reports whether text as a whole fits a glob pattern, in which / is a character like any other.
func Matches(pattern, text string) bool {
	return pattern == "*" || doublestar.MatchUnvalidated(pattern, strings.ReplaceAll(text, "/", "|"))
}

// children yields the members of an object by name, or the items of a list.
func children(value any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		switch value := value.(type) {
		case Object:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				if !yield(name, value[name]) {
					return
				}
			}
		case []any:
			for i, item := range value {
				if !yield(strconv.Itoa(i), item) {
					return
				}
			}
		}
	}
}

// Match is a selected value.
type Match struct {
	Path  Path
	Value any
}

// Select returns the values that any of the selectors picks. A selector is one
// pattern per level, joined by dots, in which <project> stands for project.
func (d *Document) Select(project string, selectors ...string) []Match {
	var all []Match
	for _, selector := range selectors {
		matches := []Match{{Value: d.Root}}
		for pattern := range strings.SplitSeq(selector, ".") {
			var next []Match
			for _, parent := range matches {
				for name, child := range children(parent.Value) {
					if (pattern == "<project>" && name == project) || (pattern != "<project>" && Matches(pattern, name)) {
						next = append(next, Match{append(slices.Clip(parent.Path), name), child})
					}
				}
			}
			matches = next
		}
		all = append(all, matches...)
	}
	return all
}

// Set stores a value, and makes the objects that lead to it.
func (d *Document) Set(path Path, value any) {
	object := d.Root
	for _, name := range path[:len(path)-1] {
		child, ok := object[name].(Object)
		if !ok {
			child = Object{}
			object[name] = child
		}
		object = child
	}
	object[path[len(path)-1]] = value
}

// Remove deletes the values at paths. List indexes are those before any is removed.
func (d *Document) Remove(paths ...Path) {
	if len(paths) == 0 {
		return
	}
	doomed := map[string]bool{}
	for _, path := range paths {
		doomed[strings.Join(path, "\x00")] = true
	}
	d.Rewrite(func(path Path, value any) (any, bool) { return value, !doomed[strings.Join(path, "\x00")] })
}

// Rewrite passes every value to edit, parents first, and keeps what edit returns, if anything.
func (d *Document) Rewrite(edit func(path Path, value any) (edited any, keep bool)) {
	d.Root, _ = rewrite(nil, d.Root, edit).(Object)
}

func rewrite(path Path, value any, edit func(Path, any) (any, bool)) any {
	each := func(keep func(name string, child any)) {
		for name, child := range children(value) {
			childPath := append(slices.Clip(path), name)
			if child, ok := edit(childPath, child); ok {
				keep(name, rewrite(childPath, child, edit))
			}
		}
	}
	switch value.(type) {
	case Object:
		object := Object{}
		each(func(name string, child any) { object[name] = child })
		return object
	case []any:
		list := []any{}
		each(func(_ string, child any) { list = append(list, child) })
		return list
	}
	return value
}

// Strings lists the strings in a value, at any depth.
func Strings(value any) []string {
	if text, ok := value.(string); ok {
		return []string{text}
	}
	var all []string
	for _, child := range children(value) {
		all = append(all, Strings(child)...)
	}
	return all
}

// Overlay lays next over target, and takes out what only the previous overlay had. The rest of target stays.
func Overlay(target, previous, next Object) {
	for name, value := range previous {
		if _, still := next[name]; still {
			continue
		}
		was, wasObject := value.(Object)
		object, isObject := target[name].(Object)
		if wasObject && isObject {
			Overlay(object, was, nil)
		}
		if !wasObject || len(object) == 0 {
			delete(target, name)
		}
	}
	for name, value := range next {
		overlay, overlays := value.(Object)
		if object, isObject := target[name].(Object); overlays && isObject {
			was, _ := previous[name].(Object)
			Overlay(object, was, overlay)
		} else {
			target[name] = value
		}
	}
}
