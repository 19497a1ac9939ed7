package origin

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzASourceReadsBack(f *testing.F) {
	for _, text := range []string{"owner/repo//a/b@v1", "git@a.test:b/c.git//d", "ssh://me@a.test:22/b@c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := repository(text)
		if err != nil || checkSubdir(source.Subdir) != nil || strings.Contains(text, "///") {
			return
		}
		assert.True(t, source.Subdir == "" || filepath.IsLocal(source.Subdir), source.Subdir)
		again, err := repository(source.String())
		require.NoError(t, err)
		assert.True(t, source.SamePlace(again), "%+v, %+v", source, again)
	})
}
