package ui

import (
	"fmt"
	"strings"
)

// ListLength is as many names as one sentence bears.
const ListLength = 10

// List joins the first few names for a sentence, and counts the rest. Names may be untrusted text.
func List(names []string, most int) string { return ListOf(names[:min(len(names), most)], len(names)) }

// ListOf is List for the first names of a total.
func ListOf(first []string, total int) string {
	list := OneLine(strings.Join(first, ", "))
	if total > len(first) {
		list += fmt.Sprintf(" and %d more", total-len(first))
	}
	return list
}

// Count puts a number before a noun that has a regular plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
