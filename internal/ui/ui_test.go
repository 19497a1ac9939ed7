package ui

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestOneLineLeavesNoControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cleaned := OneLine(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")) + "\x1b[2J\u009b\u202e\n")
		assert.False(t, strings.ContainsFunc(cleaned, unicode.IsControl))
		assert.NotContains(t, cleaned, "\u202e")
	})
}

func TestPrintableKeepsOrdinaryText(t *testing.T) {
	assert.Equal(t, "naïve\t世界\n", Printable("naïve\t世界\n"))
}
