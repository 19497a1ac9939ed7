//go:build linux

package guest

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

// onEachRoute tests through a door, and through the channel.
func onEachRoute(t *testing.T, test func(t *testing.T, box sandbox.Guest, dir string)) {
	t.Run("door", func(t *testing.T) {
		f := newDoorFixture(t)
		test(t, f.box(), f.guest.config.WorkDir)
	})
	t.Run("channel", func(t *testing.T) {
		box, dir := fileGuest(t)
		test(t, box, dir)
	})
}

func assertHolds(t *testing.T, path string, content []byte) {
	t.Helper()
	read, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(content, read), "%s has %d bytes", path, len(read))
}

func TestAFileThatIsWrittenOntoItselfStaysWhole(t *testing.T) {
	onEachRoute(t, func(t *testing.T, box sandbox.Guest, dir string) {
		require.NoError(t, os.WriteFile(dir+"/file", large, 0o700))
		require.NoError(t, os.Symlink("file", dir+"/link"))
		for _, name := range []string{"file", "link"} {
			source, err := os.Open(dir + "/file")
			require.NoError(t, err)
			_, err = box.WriteFile(t.Context(), at(name), source)
			require.NoError(t, err)
			require.NoError(t, source.Close())
			assertHolds(t, dir+"/file", large)
		}
		entries, err := box.List(t.Context(), at("."))
		require.NoError(t, err)
		require.Len(t, entries, 2)
		assert.Equal(t, []any{fs.FileMode(0o700), "file"}, []any{entries[0].Mode, entries[1].LinkTarget})
	})
}

func TestAWriteThatIsCutKeepsTheOldFile(t *testing.T) {
	onEachRoute(t, func(t *testing.T, box sandbox.Guest, dir string) {
		require.NoError(t, os.WriteFile(dir+"/file", []byte("old"), 0o600))
		_, err := box.WriteFile(t.Context(), at("file"), io.MultiReader(bytes.NewReader(large), iotest.ErrReader(syscall.EIO)))
		require.ErrorIs(t, err, syscall.EIO)
		require.Eventually(t, func() bool {
			left, _ := filepath.Glob(dir + "/*")
			return len(left) == 1
		}, time.Minute, 5*time.Millisecond)
		assertHolds(t, dir+"/file", []byte("old"))
	})
}

func TestAFileThatCannotBeReadIsNamed(t *testing.T) {
	onEachRoute(t, func(t *testing.T, box sandbox.Guest, _ string) {
		_, err := box.ReadFile(t.Context(), at("/proc/self/mem"))
		require.ErrorContains(t, err, "/proc/self/mem")
	})
}

func TestADownloadThroughADoorSaysWhyItEnded(t *testing.T) {
	f := newDoorFixture(t)
	path := filepath.Join(f.guest.config.WorkDir, "large")
	require.NoError(t, os.WriteFile(path, large, 0o600))
	content, err := f.box().ReadFile(t.Context(), at("large"))
	require.NoError(t, err)
	defer content.Close()
	require.NoError(t, os.Truncate(path, 1))
	_, err = io.Copy(io.Discard, content)
	require.ErrorContains(t, err, "large shrank")
}
