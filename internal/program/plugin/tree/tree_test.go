package tree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

const vector = "7be017e585b7cb047c1842a36c1e9f9225778e4fce9de035fd13990560a28d1d"

func TestAFolderItsCommitAndItsCopyHaveTheSameDigest(t *testing.T) {
	gittest.Home(t)
	source := gittest.Temp(t)
	source.Write("a.txt", "hello\n")
	source.Write("bin/run", "")
	source.Write(ReceiptName, "left out")
	require.NoError(t, os.Chmod(source.Path("bin/run"), 0o755))
	source.Git("init", "-q")
	source.Git("add", ".")
	source.Git("commit", "-qm", "First")

	files, err := FromCommit(t.Context(), source.Dir, hostgit.ObjectID(source.Git("rev-parse", "HEAD")), "")
	require.NoError(t, err)
	assert.Equal(t, vector, files.Digest())
	files, err = FromSource(source.Dir)
	require.NoError(t, err)
	assert.Equal(t, vector, files.Digest())

	installed := gittest.Temp(t)
	require.NoError(t, files.Write(installed.Dir))
	installed.Write("data/state", "left out")
	files, err = FromInstalled(installed.Dir)
	require.NoError(t, err)
	assert.Equal(t, vector, files.Digest())
	for name, mode := range map[string]os.FileMode{"a.txt": 0o600, "bin": 0o700, "bin/run": 0o700} {
		info, err := os.Stat(installed.Path(name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), name)
	}
}

func TestAFolderHoldsOnlyPlainFiles(t *testing.T) {
	for reason, spoil := range map[string]func(plain, other string) error{
		"symbolic link":      os.Symlink,
		"hard link":          os.Link,
		"not a regular file": func(_, other string) error { return syscall.Mkfifo(other, 0o600) },
		"10 MiB":             func(plain, _ string) error { return os.Truncate(plain, MaxFileSize+1) },
		"data/":              func(plain, _ string) error { return os.Mkdir(filepath.Join(plain, "..", "data"), 0o700) },
	} {
		source := gittest.Temp(t)
		source.Write("plain", "")
		require.NoError(t, spoil(source.Path("plain"), source.Path("other")))
		_, err := FromSource(source.Dir)
		assert.ErrorContains(t, err, reason)
	}
}

func TestRefusedEntriesOfACommit(t *testing.T) {
	file := func(name string) string { return "100644 blob 1234 5\t" + name }
	many := func(count, size int) (lines []string) {
		for i := range count {
			lines = append(lines, fmt.Sprintf("100644 blob 1234 %d\t%d", size, i))
		}
		return lines
	}
	for _, c := range []struct {
		reason string
		lines  []string
	}{
		{"symbolic link", []string{"120000 blob 1234 5\tlink"}},
		{"submodule", []string{"160000 commit 1234 -\tvendor"}},
		{"data/", []string{file("data/x")}},
		{"data/", []string{file("Data")}},
		{"reserved", []string{file(".GIT/config")}},
		{"clashes", []string{file("a"), file("A")}},
		{"clashes", []string{file("lib/a"), file("Lib/b")}},
		{"clashes", []string{file("a"), file("a")}},
		{"relative", []string{file("../a")}},
		{"relative", []string{file("/a")}},
		{"backslash", []string{file(`a\b`)}},
		{"control", []string{file("a\x1b[2J")}},
		{"Windows", []string{file("lib/Aux.c")}},
		{"Windows", []string{file("com1/a")}},
		{"dot or a space", []string{file("a./b")}},
		{"dot or a space", []string{file("a ")}},
		{"2000 files", many(MaxFiles+1, 0)},
		{"10 MiB", many(1, MaxFileSize+1)},
		{"50 MiB", append(many(5, MaxFileSize), file("a"))},
	} {
		_, err := admitListing(c.lines)
		assert.ErrorContains(t, err, c.reason, c.lines[0])
	}
	for _, lines := range [][]string{many(MaxFiles, 1), many(5, MaxFileSize), {file("lib/data/a"), file("lib/console.py"), file("com10")}} {
		blobs, err := admitListing(lines)
		assert.NoError(t, err)
		assert.Len(t, blobs, len(lines))
	}
}

func FuzzAnAdmittedPathStaysAmongThePluginsFiles(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		path := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "/", "/", ".", "..", "data", "DATA", " ", `\`})).Draw(t, "parts"), "")
		if new(rules).admit(path, 0) == nil {
			assert.Equal(t, "/top/"+path, filepath.Join("/top", path))
			assert.False(t, strings.HasPrefix(strings.ToLower(path)+"/", "data/"))
		}
	})
}
