package hostimage

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzADropNamesOnlyFullPaths(f *testing.F) {
	f.Add("'/a b.png' file:///c%20d.png\r~/e\\ f.png ")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range Dropped(text, "/home/user") {
			assert.True(t, filepath.IsAbs(name), name)
		}
		read, err := decodeAppleScript(fmt.Appendf(nil, "«data PNGf%X»\n", text))
		require.NoError(t, err)
		assert.Equal(t, text, string(read))
	})
}
