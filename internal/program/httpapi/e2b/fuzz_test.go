package e2b

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzMetadataAndFailuresKeepTheirText(f *testing.F) {
	f.Add("a=b&%é", "x\nTraceback (most recent call last):\n  File\nKeyError: '😀'\n")
	f.Fuzz(func(t *testing.T, key, text string) {
		metadata, err := metadataOf(url.Values{url.PathEscape(key): {url.PathEscape(text)}}.Encode())
		require.NoError(t, err)
		assert.Equal(t, map[string]string{key: text}, metadata)

		_, failure := splitFailure(text, 1)
		line := asciiLines(failure)
		assert.Regexp(t, `^[ -\x7f]*\n$`, string(line))
		var read struct{ Traceback string }
		require.NoError(t, json.Unmarshal(line, &read))
		assert.True(t, !utf8.ValidString(text) || strings.HasSuffix(text, read.Traceback))
	})
}
