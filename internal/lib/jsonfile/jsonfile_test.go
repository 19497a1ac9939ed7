package jsonfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"
)

func TestLimitsAndFaultsAreNamedWithoutAValue(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("[", 5_000_000):        "nested too deeply",
		"[" + strings.Repeat("1,", 2_000_000): "too many values",
		"{\n\"key\": SECRET}":                 "line 2",
		"{\n\"key\": \"SECRET\\q\"}":          "line 2",
	} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func FuzzBracketsInTextsAndCommentsAreNotNesting(f *testing.F) {
	f.Add("{\"a\\\"[\": [1, /* [ */ 2,], // {\n\"b\\\\\": \"]\"}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := hujson.Parse([]byte(text)); err != nil || checkLimits([]byte(text)) != nil {
			return
		}
		require.NoError(t, checkLimits([]byte(text+strings.Repeat("[", maxDepth))))
		require.Error(t, checkLimits([]byte(text+strings.Repeat("[", maxDepth+1))))
	})
}
