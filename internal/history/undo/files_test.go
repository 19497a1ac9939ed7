package undo

import (
	"io"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

func TestAFullDiskLeavesNoLockOrPartOfAFile(t *testing.T) {
	folder := t.TempDir()
	dir, err := nofollow.Open(folder)
	require.NoError(t, err)
	defer dir.Close()

	err = create(dir, "index.lock", 0o644, func(io.Writer) error { return syscall.ENOSPC })

	require.ErrorIs(t, err, syscall.ENOSPC)
	assert.NoFileExists(t, filepath.Join(folder, "index.lock"))
}
