package tomlfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLimitsAndFaultsAreNamed(t *testing.T) {
	root, err := Decode([]byte("[a.b]\nc = [{d = 1}]\n"))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": map[string]any{"b": map[string]any{"c": []any{map[string]any{"d": int64(1)}}}}}, root)

	for text, want := range map[string]string{
		"a = 1\nb = \n":                                            "line 2",
		"a =\u00a01":                                               "no-break space",
		strings.Repeat("[[a]]\n", 20_000):                          "limit of 10000 keys",
		strings.Repeat("a.", 1000) + "a = 1":                       "nested too deeply",
		"[" + strings.Repeat("a.", 99) + "a]":                      "nested too deeply",
		"a = " + strings.Repeat("[", 99) + strings.Repeat("]", 99): "nested too deeply",
	} {
		_, err := Decode([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}
