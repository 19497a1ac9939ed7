package plainfile

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyARegularFileIsRead(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	require.NoError(t, os.WriteFile(dir+"/file", []byte("content"), 0o600))

	for _, other := range []string{dir, dir + "/pipe", os.DevNull} {
		_, _, err := Read(os.OpenFile, other, os.O_RDONLY, 4)
		require.ErrorIs(t, err, ErrOther, other)
	}
	data, info, err := Read(os.OpenFile, dir+"/file", os.O_RDONLY, 4)
	require.NoError(t, err)
	assert.Equal(t, []any{"cont", int64(7)}, []any{string(data), info.Size()})
}
