package epp

import (
	"bytes"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// example runs the documented plugin, with pairs of old and new text replaced in its source.
func example(t *testing.T, edits ...string) provider.Sandbox {
	t.Helper()
	const folder = "../../../../docs/providers/example"
	f := newFake(t, nil)
	source, err := os.ReadFile(folder + "/provider.py")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(f.Root, "provider.py"), []byte(strings.NewReplacer(edits...).Replace(string(source))), 0o600))
	f.Manifest, _, err = manifest.Load(folder)
	require.NoError(t, err)
	f.host.Options["max_sandboxes"] = "1"
	return f.sandbox()
}

func roundTrip(t *testing.T, box provider.Sandbox, size int) error {
	t.Helper()
	content, file := make([]byte, size), wire.FileRequest{Path: "/new/folder/file"}
	_, _ = rand.Read(content)
	written, err := box.WriteFile(t.Context(), file, bytes.NewReader(content))
	require.NoError(t, err)
	assert.EqualValues(t, size, written.Size)
	entries, err := box.List(t.Context(), wire.FileRequest{Path: "/new/folder"})
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no part is left")
	reader, err := box.ReadFile(t.Context(), file)
	if err != nil {
		return err
	}
	defer reader.Close()
	read, err := io.ReadAll(reader)
	assert.Equal(t, 0, bytes.Compare(content, read))
	return err
}

func TestLargeFilesGoInPieces(t *testing.T) {
	t.Parallel()
	box := example(t)
	assert.NoError(t, roundTrip(t, box, 2*pieceSize+1))
	assert.NoError(t, roundTrip(t, box, 0))
}

func TestAPluginThatIgnoresPiecesNeverCorruptsAFile(t *testing.T) {
	t.Parallel()
	box := example(t, `"ab" if append else "wb"`, `"wb"`, "file.seek(offset)", "length = -1")
	assert.NoError(t, roundTrip(t, box, pieceSize+1))
	err := roundTrip(t, box, 6<<20)
	assertCode(t, provider.CodeUnsupported, err)
	assert.ErrorContains(t, err, "split")
	assertCode(t, provider.CodeUnsupported, roundTrip(t, example(t, "file.seek(offset)", "pass"), pieceSize+1))
}

func TestFileCallsFailAsCallersExpect(t *testing.T) {
	t.Parallel()
	box := example(t)
	_, err := box.ReadFile(t.Context(), wire.FileRequest{Path: "absent"})
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = box.WriteFile(t.Context(), wire.FileRequest{Path: "dir/file"}, strings.NewReader("x"))
	require.NoError(t, err)
	_, err = box.MakeDir(t.Context(), wire.FileRequest{Path: "dir"})
	assert.ErrorIs(t, err, fs.ErrExist)
	_, err = box.Move(t.Context(), wire.FileRequest{Path: "dir/file", To: "dir"})
	assert.ErrorContains(t, err, "is a directory")
	assertCode(t, provider.CodeConfig, box.Remove(t.Context(), wire.FileRequest{}))
}

func TestAListedNameCannotLeaveItsFolder(t *testing.T) {
	t.Parallel()
	box := newFake(t, script{"files.list": {`result {"entries":[{"name":"../up"}]}`}}).sandbox()
	_, err := box.List(t.Context(), wire.FileRequest{Path: "/"})
	assertCode(t, provider.CodeProtocol, err)
}
