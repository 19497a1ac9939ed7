package blobs

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzADamagedPackGivesTheRightBytesOrAnError(f *testing.F) {
	content := []byte(strings.Repeat("content ", 20))
	dir := f.TempDir()
	store := At(dir)
	id, err := store.Put(content)
	require.NoError(f, err)
	require.NoError(f, store.Commit())
	store.Close()
	packs, _ := filepath.Glob(filepath.Join(dir, "*"+packSuffix))
	sound, err := os.ReadFile(packs[0])
	require.NoError(f, err)
	f.Add(sound)
	f.Fuzz(func(t *testing.T, damaged []byte) {
		require.NoError(t, os.WriteFile(packs[0], damaged, 0o600))
		store := At(dir)
		defer store.Close()
		_ = store.Load()
		if data, err := store.Get(id); err == nil || bytes.Equal(damaged, sound) {
			assert.Equal(t, content, data)
		}
	})
}
