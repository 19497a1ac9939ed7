package hostgit

import (
	"iter"
	"strings"
)

// PackedRefs yields the name and value of each ref in the text of a packed-refs file. Both are untrusted.
func PackedRefs(text string) iter.Seq2[string, string] {
	return func(yield func(name, id string) bool) {
		for line := range strings.Lines(text) {
			if name, id := packedRef(line); name != "" && !yield(name, id) {
				return
			}
		}
	}
}

// WithoutPackedRef takes a ref out of that text, with the line that peels it.
func WithoutPackedRef(text, ref string) string {
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(text) {
		name, _ := packedRef(line)
		if dropping = name != "" && name == ref || dropping && line[0] == '^'; !dropping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func packedRef(line string) (name, id string) {
	if line[0] == '#' || line[0] == '^' {
		return "", ""
	}
	id, name, _ = strings.Cut(strings.TrimSpace(line), " ")
	return name, id
}
