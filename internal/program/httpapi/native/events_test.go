package native

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzTextNeverCutsACharacter(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		whole := rapid.String().Draw(t, "output")
		var got strings.Builder
		out := &text{send: func(part string) error {
			assert.True(t, utf8.ValidString(part), "%q", part)
			got.WriteString(part)
			return nil
		}}
		for rest := []byte(whole); len(rest) > 0; {
			count, err := out.Write(rest[:rapid.IntRange(1, len(rest)).Draw(t, "chunk")])
			require.NoError(t, err)
			rest = rest[count:]
		}
		assert.Equal(t, whole, got.String())
	})
}
