//go:build linux

package guest

import (
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// fileGuest answers in this process, with a scratch folder as its working one.
func fileGuest(t *testing.T) (sandbox.Guest, string) {
	dir := t.TempDir()
	g := &guest{config: wire.Boot{WorkDir: dir, User: wire.User{UID: os.Getuid(), GID: os.Getgid(), Home: filepath.Join(dir, "home")}}}
	ours, theirs := net.Pipe()
	g.answer(theirs)
	link := wire.NewLink(ours, wire.Caller, wire.MaxGuestFrame)
	t.Cleanup(func() { _ = link.Close() })
	return sandbox.GuestOver(link), dir
}

func at(path string) wire.FileRequest { return wire.FileRequest{Path: path} }

func TestFileCalls(t *testing.T) {
	box, dir := fileGuest(t)
	ctx, text := t.Context(), strings.Repeat("0123456789", 100_000)
	entry, err := box.WriteFile(ctx, wire.FileRequest{Path: "~/deep/file", Mode: 0o750}, strings.NewReader(text))
	require.NoError(t, err)
	assert.Equal(t, []any{dir + "/home/deep/file", int64(len(text)), fs.FileMode(0o750)}, []any{entry.Path, entry.Size, entry.Mode})

	_, err = box.Move(ctx, wire.FileRequest{Path: "home/deep", To: "new/place"})
	require.NoError(t, err)
	content, err := box.ReadFile(ctx, at("new/place/file"))
	require.NoError(t, err)
	read, err := io.ReadAll(content)
	require.NoError(t, err)
	assert.Equal(t, text, string(read))
	for depth, count := range []int{2, 2, 3, 4} {
		entries, err := box.List(ctx, wire.FileRequest{Depth: depth})
		require.NoError(t, err)
		assert.Len(t, entries, count)
	}
	require.NoError(t, box.Remove(ctx, at("new")))
	assert.NoDirExists(t, dir+"/new")
}

func TestFileCallsFailWithTheirCause(t *testing.T) {
	box, dir := fileGuest(t)
	ctx := t.Context()
	require.NoError(t, syscall.Mkfifo(dir+"/pipe", 0o600))

	_, err := box.ReadFile(ctx, at("pipe"))
	require.ErrorContains(t, err, "not a regular file")
	_, err = box.ReadFile(ctx, at("missing"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = box.MakeDir(ctx, at("."))
	require.ErrorIs(t, err, fs.ErrExist)
	_, err = box.WriteFile(ctx, at("."), strings.NewReader(strings.Repeat("x", 8<<20)))
	require.ErrorIs(t, err, syscall.EISDIR, "even though it answers before it has read everything")
	for _, path := range []string{"", ".", "./", "pipe/.."} {
		require.ErrorContains(t, box.Remove(ctx, at(path)), "cannot be removed")
	}
	assert.DirExists(t, dir)
}

func TestWatchFollowsNewFolders(t *testing.T) {
	box, dir := fileGuest(t)
	next, err := box.Watch(t.Context(), wire.FileRequest{Depth: 2})
	require.NoError(t, err)
	expect := func(name string, change wire.Change) {
		event, err := next()
		require.NoError(t, err)
		assert.Equal(t, wire.FileEvent{Name: name, Change: change}, event)
	}
	require.NoError(t, os.Mkdir(dir+"/new", 0o700))
	expect("new", wire.Created)
	require.NoError(t, os.WriteFile(dir+"/new/file", []byte("x"), 0o600))
	expect("new/file", wire.Created)
	expect("new/file", wire.Written)
	require.NoError(t, os.Remove(dir+"/new/file"))
	expect("new/file", wire.Removed)
}
