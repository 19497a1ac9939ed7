package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzAnyWayOfSavingGivesTheSameText(f *testing.F) {
	encodings := []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}
	fuzztest.Property(f, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.StringMatching(`[a-zé世 #/]*`)).Draw(t, "lines")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		saved, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(strings.Join(lines, lineEnd))
		require.NoError(t, err)
		assert.Equal(t, strings.Join(lines, "\n"), string(Decode([]byte(saved))))
	})
}

func TestLinesKeepTheirNumbers(t *testing.T) {
	assert.Equal(t, []Line{{2, "one"}, {4, "two # kept"}}, Lines([]byte("# comment\n  one \n\ntwo # kept")))
}

func TestEditLeavesAFileWhoseCharactersItWouldLose(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte("cl\xe9"), 0o600))
	_, err := Edit(path, func(text string) (string, error) { return text + "more", nil })
	require.ErrorContains(t, err, "save it as UTF-8")
	kept, _ := os.ReadFile(path)
	assert.Equal(t, "cl\xe9", string(kept))
}
