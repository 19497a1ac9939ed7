package statefile_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

func TestWritesArePrivateAndLeaveNothingBeside(t *testing.T) {
	for name, write := range map[string]func(string, []byte) error{"Write": statefile.Write, "WriteCache": statefile.WriteCache} {
		path := filepath.Join(t.TempDir(), "new", "file")
		require.NoError(t, write(path, []byte(`"a longer text"`)), name)
		require.NoError(t, write(path, []byte(`"short"`)), name)

		var text string
		require.NoError(t, statefile.ReadJSON(path, &text), name)
		assert.Equal(t, "short", text, name)
		entries, _ := os.ReadDir(filepath.Dir(path))
		assert.Len(t, entries, 1, name)
		for _, made := range []string{path, filepath.Dir(path)} {
			info, err := os.Stat(made)
			require.NoError(t, err)
			assert.Zero(t, info.Mode()&0o077, "%s: %s", name, made)
		}
	}
}

func TestLockIsExclusiveUntilClosed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	require.NoError(t, statefile.Locked(path, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err := statefile.LockContext(ctx, path, time.Millisecond)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		return nil
	}))
	lock, err := statefile.LockContext(t.Context(), path, time.Millisecond)
	require.NoError(t, err)
	assert.NoError(t, lock.Close())
}
