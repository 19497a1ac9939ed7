package nofollow

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRemoveTreeTakesReadOnlyFoldersAndFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(dir+"/outside/a/b", 0o755))
	require.NoError(t, os.MkdirAll(dir+"/tree/a/b/c/d", 0o755))
	for _, link := range []string{"/link", "/tree/link", "/tree/a/link", "/tree/a/b/link"} {
		require.NoError(t, os.Symlink(dir+"/outside", dir+link))
	}
	require.NoError(t, os.Chmod(dir+"/tree/a/b/c", 0o500))

	for _, name := range []string{"/link", "/tree", "/missing"} {
		require.NoError(t, RemoveTree(dir+name))
	}

	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
	assert.DirExists(t, dir+"/outside/a/b")
}
