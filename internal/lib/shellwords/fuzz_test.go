package shellwords

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzSplitUndoesJoin(f *testing.F) {
	f.Add(`a 'b c' "d\"$e" \f $(g "h") ${i:-j} # k`)
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = Commands(line)
		words, err := Split(line)
		if err != nil || strings.ContainsAny(line, "\x00\r") {
			return
		}
		again, err := Split(Join(words...))
		require.NoError(t, err)
		assert.Equal(t, words, again)
	})
}
