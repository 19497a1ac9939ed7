package ui

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

func TestJSONEscapesWhatATerminalWouldObeyAndLosesNothing(t *testing.T) {
	const text = "é\x1b\x7f\u009b\u202e\\"
	out, err := os.Create(t.TempDir() + "/out")
	require.NoError(t, err)
	defer out.Close()

	require.NoError(t, Streams{Out: out}.JSON(text))

	printed, err := os.ReadFile(out.Name())
	require.NoError(t, err)
	assert.Equal(t, Printable(string(printed)), string(printed))
	var decoded string
	require.NoError(t, json.Unmarshal(printed, &decoded))
	assert.Equal(t, text, decoded)
}

func TestListCountsWhatItLeavesOut(t *testing.T) {
	assert.Equal(t, "a, b", List([]string{"a", "b"}, 2))
	assert.Equal(t, "a\ufffd, b and 1 more", List([]string{"a\n", "b", "c"}, 2))
}
