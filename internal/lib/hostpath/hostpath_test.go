package hostpath

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestContainsAgreesWithRel(t *testing.T) {
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "a.b", "..a"}), 0, 3), func(parts []string) string {
		return "/" + strings.Join(parts, "/")
	})
	rapid.Check(t, func(t *rapid.T) {
		dir, path := paths.Draw(t, "dir"), paths.Draw(t, "path")
		relative, err := filepath.Rel(dir, path)
		require.NoError(t, err)
		assert.Equal(t, filepath.IsLocal(relative), Contains(dir, path))
	})
}
