package blobs

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func keep(t *testing.T, s *Store, data []byte) Content {
	content, err := Split(bytes.NewReader(data), s.Put)
	require.NoError(t, err)
	require.NoError(t, s.Commit())
	return content
}

func sizeOf(t *testing.T, dir string) (size int64) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		size += info.Size()
	}
	return size
}

func TestContentComesBackAtEveryChunkBoundary(t *testing.T) {
	dir := t.TempDir()
	for _, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, 2 * chunkSize} {
		data := noise(1, size)
		content, reader := keep(t, At(dir), data), At(dir)
		require.NoError(t, reader.Load())
		var read bytes.Buffer
		require.NoError(t, reader.Copy(&read, content))
		assert.True(t, bytes.Equal(data, read.Bytes()), size)
	}
}

func TestAFileThatGrowsSharesItsStart(t *testing.T) {
	dir := t.TempDir()
	s := At(dir)
	keep(t, s, noise(1, 3*chunkSize))
	keep(t, s, noise(1, 3*chunkSize+10))
	assert.Less(t, sizeOf(t, dir), int64(3*chunkSize+1000))
}

func TestCompactKeepsTheLiveAndDoesNotDisturbAReader(t *testing.T) {
	dir := t.TempDir()
	s, reader := At(dir), At(dir)
	live, dead := keep(t, s, noise(1, 1000)), keep(t, s, noise(2, 100_000))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "1"+partialSuffix), noise(3, 100_000), 0o600))
	require.NoError(t, reader.Load())
	require.NoError(t, s.Compact(map[ID]bool{live.ID: true}))
	assert.Less(t, sizeOf(t, dir), int64(2000))
	assert.False(t, s.Has(dead.ID))
	_, err := s.Get(live.ID)
	assert.NoError(t, err)
	_, err = reader.Get(dead.ID)
	assert.NoError(t, err)
}

func TestDamageIsReportedAndACutPackIsPassedOver(t *testing.T) {
	dir := t.TempDir()
	s := At(dir)
	content := keep(t, s, noise(1, 1000))
	for path := range s.packs {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		data[500]++
		require.NoError(t, os.WriteFile(path, data, 0o600))
		_, err = s.Get(content.ID)
		assert.ErrorIs(t, err, ErrDamaged)
		require.NoError(t, os.Truncate(path, 600))
	}
	s = At(dir)
	require.NoError(t, s.Load())
	assert.False(t, s.Has(content.ID))
}
