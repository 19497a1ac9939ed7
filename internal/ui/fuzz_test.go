package ui

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func FuzzOneLineIsSafeToPrint(f *testing.F) {
	f.Add("a\x1b]0;title\a\r\n\u009b2J\u202e\xff")
	f.Fuzz(func(t *testing.T, text string) {
		line := OneLine(text)
		assert.NotRegexp(t, `[\x00-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]`, line)
		assert.True(t, utf8.ValidString(line))
	})
}
