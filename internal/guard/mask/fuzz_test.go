package mask

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzMasksStayInTheProjectAndOffGit(f *testing.F) {
	f.Add("\ufeff# a\r\n./web//node_modules/ # b\r\nweb\n a b \n")
	f.Fuzz(func(t *testing.T, text string) {
		dirs, _ := dirsOf(text)
		for i, dir := range dirs {
			assert.True(t, filepath.IsLocal(dir) && dir != "." && filepath.Clean(dir) == dir, dir)
			assert.NotContains(t, "/"+dir+"/", "/.git/")
			assert.False(t, covers(dirs[:i], dir) || covers(dirs[i+1:], dir), dirs)
		}
	})
}
