// Package ascii checks names against sets of characters. A regular expression would cost every start its compilation.
package ascii

import "strings"

// The sets. Add them up to make others.
const (
	Lower        = "abcdefghijklmnopqrstuvwxyz"
	Upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Digits       = "0123456789"
	Alphanumeric = Lower + Upper + Digits
	Hex          = Digits + "abcdef"
)

// Only reports whether text has no character outside a set. The empty text has none.
func Only(text, set string) bool { return strings.Trim(text, set) == "" }

// IsName reports whether text starts with one of first, and goes on with those or with others.
func IsName(text, first, others string) bool {
	return text != "" && Only(text[:1], first) && Only(text, first+others)
}

// IsVariable reports whether a shell takes text as a variable's name.
func IsVariable(text string) bool { return IsName(text, Upper+Lower+"_", Digits) }
