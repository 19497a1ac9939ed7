package userconfig

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func TestOnlyTheEntrysLinesChange(t *testing.T) {
	for _, test := range []struct{ before, key, value, after string }{
		{"", "a.b", "c", "a:\n  b: c\n"},
		{"---\n# top\na:   1   # why\n\nb: 'x'", "a", "2", "---\n# top\na: 2   # why\n\nb: 'x'\n"},
		{"a: # all\n    # first\n    b: 1\n\n# next\nc: 2\n", "a.d", "true", "a: # all\n    # first\n    b: 1\n    d: \"true\"\n\n# next\nc: 2\n"},
		{"a: {b: 1}\nc: 2\n", "a.d", "007", "a:\n  b: 1\n  d: \"007\"\nc: 2\n"},
		{"a:\nc: 2\n", "a.b", "x", "a:\n  b: x\nc: 2\n"},
		{"a: |\n  one\n  two\nc: 2\n", "a", "x", "a: x\nc: 2\n"},
		{"a: \"x # y\"\n", "a", "z", "a: z\n"},
		{"a:\n  # off: 1\n  b: 1\nc: 2\n", "a.b", "", "  # off: 1\nc: 2\n"},
		{"a: 1\n", "a", "", ""},
	} {
		after, err := withValue(test.before, strings.Split(test.key, "."), test.value)
		require.NoError(t, err, test.before)
		assert.Equal(t, test.after, after)
	}
	_, err := withValue("{a: 1}\n", []string{"a"}, "2")
	assert.Error(t, err)
}

func FuzzAnyValueStaysText(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		value := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[-a:#'"\\{}\[\]&*!|>%@ \n]{1,8}`)).Draw(t, "value")
		text, err := withValue("# mine\n", []string{"a", "b"}, "x"+value)
		require.NoError(t, err)
		text, err = withValue(text, []string{"a", "b"}, value+"x")
		require.NoError(t, err)
		root, err := decode(text)
		require.NoError(t, err)
		assert.Equal(t, mapping{"a": mapping{"b": value + "x"}}, root)
		text, err = withValue(text, []string{"a", "b"}, "")
		require.NoError(t, err)
		assert.Equal(t, "# mine\n", text)
	})
}
