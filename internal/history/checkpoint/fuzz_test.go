package checkpoint

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
)

// An index and a folder's list are decoded only after their checksum has matched, so what counts is the round trip.
func FuzzAnIndexReadsBack(f *testing.F) {
	f.Add("a\n\xff", uint16(0o755), int64(-1), uint64(7))
	f.Fuzz(func(t *testing.T, name string, mode uint16, size int64, inode uint64) {
		child := node{Named: Named{strings.ReplaceAll(name, "\x00", ""), Entry{File, mode, blobs.Content{Size: size}}}, stamp: stamp{inode, size, -size}}
		written := &index{files: node{Named: Named{Entry: Entry{Kind: Folder}}, isFolder: true, children: []node{child, child}}}
		file := filepath.Join(t.TempDir(), "index")
		require.NoError(t, written.write(file))
		assert.Equal(t, written.files, readIndex(file).files)

		data, err := os.ReadFile(file)
		require.NoError(t, err)
		data[inode%uint64(len(data))] ^= byte(mode) | 1
		require.NoError(t, os.WriteFile(file, data, 0o600))
		assert.Zero(t, readIndex(file).files)
	})
}

func FuzzADamagedLogStillGivesEachStartASpan(f *testing.F) {
	f.Add([]byte(`[{"id":1,"reason":"start","start":1},{"id":2,"reason":"undo"},{"id":3,"reason":"end","start":1},{"id":4,"reason":"start"}]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var log Log
		_ = json.Unmarshal(text, &log)
		spans := log.spans([]int{2})
		assert.Len(t, spans, len(slices.DeleteFunc(log, func(c Checkpoint) bool { return c.Reason != SandboxStart })))
	})
}
