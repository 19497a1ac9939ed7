package nofollow

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFolderKeepsFilesAndLinksAsTheyAre(t *testing.T) {
	top := t.TempDir()
	folder := Folder(top)
	for _, file := range []File{{0o750, []byte("text")}, {fs.ModeSymlink, []byte("/nowhere")}} {
		require.NoError(t, folder.Write(top+"/a/b/file", file))
		require.NoError(t, folder.Rename(top+"/a/b/file", top+"/a/moved"))
		read, err := folder.Read(top+"/a/moved", 8)
		require.NoError(t, err)
		assert.Equal(t, file, read)
	}

	parent, err := folder.Parent(top+"/a/moved", false)
	require.NoError(t, err)
	defer parent.Close()
	require.NoError(t, folder.Remove(top+"/a/moved"))
	require.NoError(t, folder.Remove(top+"/a/b"))
	left, err := fs.ReadDir(parent.FS(), ".")
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.ErrorIs(t, folder.Remove(top+"/a/b"), fs.ErrNotExist)
}

func TestFolderFollowsNoLinkEvenWithinItself(t *testing.T) {
	top := t.TempDir()
	folder, through := Folder(top), top+"/link/file"
	require.NoError(t, folder.Write(top+"/real/file", File{0o600, []byte("kept")}))
	require.NoError(t, os.Symlink("real", top+"/link"))
	require.NoError(t, os.Symlink("real/file", top+"/direct"))

	_, readErr := folder.Read(through, 100)
	_, openErr := folder.Open(through)
	_, parentErr := folder.Parent(through, true)
	for _, err := range []error{
		readErr, openErr, parentErr, folder.Write(through, File{}), folder.Remove(through),
		folder.Rename(through, top+"/new"), folder.Rename(top+"/direct", through),
	} {
		require.ErrorIs(t, err, syscall.ENOTDIR)
	}
	_, err := folder.Open(top + "/direct")
	require.ErrorIs(t, err, ErrNotPlain)
	require.NoError(t, folder.Write(top+"/direct", File{0o600, []byte("new")}))
	require.ErrorContains(t, Folder(top+"/real").Remove(top+"/real/../direct"), "is not in")

	data, err := os.ReadFile(top + "/real/file")
	require.NoError(t, err)
	assert.Equal(t, "kept", string(data))
}

func TestFolderReadsNoPipeAndNothingOverTheLimit(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, syscall.Mkfifo(top+"/pipe", 0o600))
	require.NoError(t, os.WriteFile(top+"/large", []byte("12345"), 0o600))

	for _, name := range []string{"/pipe", "/large"} {
		_, err := Folder(top).Read(top+name, 4)
		assert.ErrorIs(t, err, ErrNotPlain)
	}
}
