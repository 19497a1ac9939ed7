package tarball

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzUnpackStaysInItsRootAndItsLimits(f *testing.F) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	require.NoError(f, writer.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "a", Linkname: ".."}))
	require.NoError(f, writer.WriteHeader(&tar.Header{Name: "b/c", Mode: 0o4755}))
	require.NoError(f, writer.Close())
	f.Add(archive.Bytes())
	f.Fuzz(func(t *testing.T, archive []byte) {
		around := t.TempDir()
		root := newRoot(t, around)
		defer root.Close()
		_, _ = Unpack(bytes.NewReader(archive), root, Rules{AnyLink: true, MaxBytes: 100, MaxEntries: 10})
		var size int64
		require.NoError(t, filepath.Walk(around, func(name string, info fs.FileInfo, _ error) error {
			assert.True(t, name == around || strings.HasPrefix(name, root.Name()), name)
			if info.Mode().IsRegular() {
				size += info.Size()
			}
			return nil
		}))
		assert.LessOrEqual(t, size, int64(100))
	})
}
