package basic

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// oneByOne is a back end with single-file calls only.
type oneByOne struct {
	provider.Files
	root *os.Root
}

func (o oneByOne) Stat(_ context.Context, file wire.FileRequest) (wire.Entry, error) {
	info, err := o.root.Lstat(file.Path)
	if err != nil {
		return wire.Entry{}, err
	}
	return wire.Entry{Path: file.Path, Size: info.Size(), Mode: info.Mode()}, nil
}

func (o oneByOne) List(ctx context.Context, dir wire.FileRequest) (entries []wire.Entry, err error) {
	found, err := fs.ReadDir(o.root.FS(), dir.Path)
	for _, each := range found {
		entry, _ := o.Stat(ctx, wire.FileRequest{Path: path.Join(dir.Path, each.Name())})
		entries = append(entries, entry)
	}
	return entries, err
}

func (o oneByOne) ReadFile(_ context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	return o.root.Open(file.Path)
}

func (o oneByOne) MakeDir(_ context.Context, dir wire.FileRequest) (wire.Entry, error) {
	return wire.Entry{}, o.root.Mkdir(dir.Path, 0o755)
}

func (o oneByOne) WriteFile(_ context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error) {
	data, err := io.ReadAll(content)
	return wire.Entry{}, errors.Join(err, o.root.WriteFile(file.Path, data, file.Mode))
}

func newBackEnd(t *testing.T) oneByOne {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return oneByOne{root: root}
}

func archiveOf(t *testing.T, files fstest.MapFS) io.Reader {
	var archive bytes.Buffer
	require.NoError(t, tar.NewWriter(&archive).AddFS(files))
	return &archive
}

func TestAFolderGoesBothWaysFileByFile(t *testing.T) {
	files, dir := newBackEnd(t), wire.FileRequest{Path: "work"}
	want := map[string]string{"empty": "", "bin/run": "#!/bin/sh", "a/b/large": strings.Repeat("x", smallFile+1)}
	sent := fstest.MapFS{}
	for name, content := range want {
		sent[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
	}
	for range 2 {
		require.NoError(t, Unpack(t.Context(), files, dir, archiveOf(t, sent)))
	}

	packed, err := Pack(t.Context(), files, dir)
	require.NoError(t, err)
	got, archive := map[string]string{}, tar.NewReader(packed)
	for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
		require.NoError(t, err)
		if content, _ := io.ReadAll(archive); header.Typeflag == tar.TypeReg && header.Mode&0o100 != 0 {
			got[header.Name] = string(content)
		}
	}
	assert.Equal(t, want, got)
}

func TestALinkThatCannotBeMadeIsNotLeftOutInSilence(t *testing.T) {
	link := fstest.MapFS{"current": {Data: []byte("v1"), Mode: fs.ModeSymlink}}
	err := Unpack(t.Context(), newBackEnd(t), wire.FileRequest{Path: "work"}, archiveOf(t, link))
	assert.ErrorContains(t, err, `"current"`)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestFoldersWithoutEndAreRefused(t *testing.T) {
	endless := func(context.Context, wire.FileRequest) ([]wire.Entry, error) {
		return []wire.Entry{{Path: "again", Mode: fs.ModeDir}}, nil
	}
	_, err := List(t.Context(), endless, wire.FileRequest{Path: "/", Depth: 1000})
	assert.ErrorContains(t, err, "200 levels")
}
