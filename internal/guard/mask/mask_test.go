package mask

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func dirsOf(text string) ([]string, error) {
	return Dirs(project.Config{Files: map[string]project.File{project.MaskedDirsFile: {Data: []byte(text)}}})
}

func TestDirsReadsAFileAsEditorsSaveIt(t *testing.T) {
	dirs, err := dirsOf("\ufeff# masks\r\n./web/node_modules/\r\n\r\n  .venv\t# python\r\nweb//node_modules/.cache\r\n.venv\r\nMy App/out")
	require.NoError(t, err)
	assert.Equal(t, []string{".venv", "My App/out", "web/node_modules"}, dirs)
}

func TestDirsRefusesWithFileAndLine(t *testing.T) {
	for _, line := range []string{"../x", "a/../../x", "/etc", "~/x", ".", "a/..", ".git", "sub/.GIT/hooks", ".agentbox", "**/node_modules", `web\out`, "a\x1bb"} {
		_, err := dirsOf("ok\n" + line)
		assert.ErrorContains(t, err, ".agentbox/masked-dirs:2: ", line)
	}
	_, err := dirsOf(strings.Repeat("a\n", MaxDirs+1))
	assert.ErrorContains(t, err, "limit")
}

func TestDirsNeverLeaveTheProjectOrNest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{"a", "a", "b", "a-b", "/", "/", ".", "..", " ", "\n"})).Draw(t, "parts")
		dirs, _ := dirsOf(strings.Join(parts, ""))
		for i, dir := range dirs {
			assert.True(t, filepath.IsLocal(dir) && dir != "." && filepath.Clean(dir) == dir, dir)
			assert.False(t, covers(dirs[:i], dir) || covers(dirs[i+1:], dir), dirs)
		}
	})
}

func tree(t *testing.T, files ...string) string {
	root := t.TempDir()
	for _, file := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, file), nil, 0o644))
	}
	return root
}

func TestDetectFindsFoldersThatExistOrAreImplied(t *testing.T) {
	root := tree(t, "a/b/c/package.json", "api/requirements.txt", "old/node_modules/x/go.mod", "vendor/x/package.json",
		"testdata/Cargo.toml", ".next/package.json", "env/pyvenv.cfg", "env/lib/setup.py", "linked/package.json", "new\nline/package.json")
	require.NoError(t, os.Symlink("../old/node_modules", filepath.Join(root, "linked/node_modules")))
	require.NoError(t, os.Symlink("a", filepath.Join(root, "alias")))

	found, err := Detect(t.Context(), root, state.ProjectDir(t.TempDir()))

	require.NoError(t, err)
	assert.Equal(t, Found{Dirs: []string{"a/b/c/node_modules", "api/.venv", "old/node_modules"}, Presets: []string{"node", "python"}}, found)
}

func TestUnlistedNamesAFolderOnceAndNotOneThatWasUnmasked(t *testing.T) {
	root, st := tree(t, "a/package.json", "b/package.json"), state.ProjectDir(t.TempDir())
	named := func(...string) []string { return []string{"a/package.json", "b/package.json"} }

	notice, err := Unlisted(t.Context(), root, []string{"a/node_modules"}, st, named)
	require.NoError(t, err)
	assert.Contains(t, notice, ": b/node_modules.")

	notice, err = Unlisted(t.Context(), root, nil, st, named)
	require.NoError(t, err)
	assert.Empty(t, notice)
}
