package tarball

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func newRoot(t require.TestingT, parent string) *os.Root {
	dir, err := os.MkdirTemp(parent, "")
	require.NoError(t, err)
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	return root
}

// picture describes all that is below a folder.
func picture(t require.TestingT, dir string) map[string]string {
	seen := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		description, _ := os.Readlink(path)
		if err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			description = fmt.Sprint(info.Mode(), info.ModTime().Unix(), " ", string(data))
		}
		seen[strings.TrimPrefix(path, dir)] = description
		return err
	}))
	return seen
}

func TestAFolderArrivesAsItWas(t *testing.T) {
	scratch := t.TempDir()
	names := rapid.SampledFrom([]string{"a", "b c", "-d", "line\nbreak", "世界", strings.Repeat("long", 50)})
	rapid.Check(t, func(t *rapid.T) {
		from, to := newRoot(t, scratch), newRoot(t, scratch)
		defer from.Close()
		defer to.Close()
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(names, 1, 3), 0, 8).Draw(t, "paths") {
			// A path that an earlier one is in the way of is left out.
			path := filepath.Join(parts...)
			_ = from.MkdirAll(filepath.Dir(path), 0o755)
			switch mode := rapid.SampledFrom([]fs.FileMode{0o644, 0o755, 0o600, fs.ModeDir, fs.ModeSymlink}).Draw(t, "mode"); mode {
			case fs.ModeDir:
				_ = from.Mkdir(path, 0o755)
			case fs.ModeSymlink:
				_ = from.Symlink("/nowhere", path)
			default:
				_ = from.WriteFile(path, rapid.SliceOf(rapid.Byte()).Draw(t, "data"), mode)
				_ = from.Chtimes(path, time.Time{}, time.Unix(1e9, 9e8))
			}
		}
		var archive bytes.Buffer
		packed, err := Pack(&archive, from)
		require.NoError(t, err)
		for range 2 {
			unpacked, err := Unpack(bytes.NewReader(archive.Bytes()), to, Rules{AnyLink: true, KeepPrivate: true, KeepTimes: true})
			require.NoError(t, err)
			require.Equal(t, packed, unpacked)
			require.Equal(t, picture(t, from.Name()), picture(t, to.Name()))
		}
	})
}

func FuzzNoArchiveWritesOutsideItsRoot(f *testing.F) {
	scratch := f.TempDir()
	fuzztest.Property(f, func(t *rapid.T) {
		around := newRoot(t, scratch)
		defer around.Close()
		require.NoError(t, around.WriteFile("kept", []byte("mine"), 0o600))
		before := picture(t, around.Name())
		root := newRoot(t, around.Name())
		defer root.Close()

		places := rapid.SampledFrom([]string{"a", "b", "a/kept", "a/b", "b/a/kept", ".", "..", "../kept", around.Name(), around.Name() + "/kept"})
		for range rapid.IntRange(1, 12).Draw(t, "entries") {
			var archive bytes.Buffer
			kind := rapid.SampledFrom([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink, tar.TypeLink, tar.TypeFifo}).Draw(t, "kind")
			header := &tar.Header{Typeflag: kind, Name: places.Draw(t, "name"), Linkname: places.Draw(t, "link"), Mode: 0o6777, ModTime: time.Unix(1e9, 0)}
			require.NoError(t, tar.NewWriter(&archive).WriteHeader(header))
			_, _ = Unpack(&archive, root, Rules{AnyLink: true, KeepTimes: true}) // refusing is fine
		}
		require.NoError(t, os.RemoveAll(root.Name()))
		require.Equal(t, before, picture(t, around.Name()))
	})
}

func TestALostConnectionIsNotTheEndOfAnArchive(t *testing.T) {
	lost := fmt.Errorf("connection lost: %w", io.EOF)
	root := newRoot(t, t.TempDir())
	defer root.Close()
	_, err := Unpack(iotest.ErrReader(lost), root, Rules{})
	assert.Equal(t, lost, err)
}

func TestAnArchiveThatIsCutLeavesNoPartOfAFile(t *testing.T) {
	from, to := newRoot(t, t.TempDir()), newRoot(t, t.TempDir())
	defer from.Close()
	defer to.Close()
	require.NoError(t, from.WriteFile("file", make([]byte, 4096), 0o644))
	var archive bytes.Buffer
	size, err := Pack(&archive, from)
	require.NoError(t, err)
	assert.EqualValues(t, 4096, size)
	for range 2 { // first it is new, and then it would replace another
		before := picture(t, to.Name())
		_, err = Unpack(bytes.NewReader(archive.Bytes()[:2048]), to, Rules{})
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.Equal(t, before, picture(t, to.Name()))
		require.NoError(t, to.WriteFile("file", []byte("mine"), 0o644))
	}
}
