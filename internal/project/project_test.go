package project

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func scratchHome(t *testing.T) (string, state.Dir) {
	home := filepath.Join(hostpath.RealPath(t.TempDir()), "home")
	t.Setenv("HOME", home)
	require.NoError(t, os.MkdirAll(filepath.Join(home, ".agentbox", "skeleton"), 0o700))
	require.NoError(t, os.MkdirAll(filepath.Join(home, "app", ".agentbox"), 0o700))
	return home, state.Dir(filepath.Join(home, ".agentbox"))
}

func TestFindTakesTheNearestProjectAndNeverTheUsersOwnFolder(t *testing.T) {
	home, st := scratchHome(t)
	require.NoError(t, os.MkdirAll(filepath.Join(home, "app", "src"), 0o700))
	require.NoError(t, os.Symlink("app/src", filepath.Join(home, "link")))

	found, err := Find(filepath.Join(home, "link"), st)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(home, "app"), found.Root)
	_, err = Find(home, st)
	assert.ErrorIs(t, err, ErrNotFound)
}

func TestAtRefusesFoldersThatWouldExposeTheUser(t *testing.T) {
	home, st := scratchHome(t)
	for _, dir := range []string{"/", home, filepath.Dir(home), string(st), st.Skeleton()} {
		_, err := At(dir, st)
		assert.ErrorContains(t, err, "cannot be a project", dir)
	}
}

func TestAnyFolderNameMakesAValidComposeName(t *testing.T) {
	valid := regexp.MustCompile(`^agentbox(-[a-z0-9]+)+$`)
	rapid.Check(t, func(t *rapid.T) {
		assert.Regexp(t, valid, Project{Root: "/" + rapid.String().Draw(t, "folder"), ID: "0123456789ab"}.Name())
	})
}

func TestComposeFilesMergeCoreFirstAndLocalLast(t *testing.T) {
	config := Config{Files: map[string]File{"local.yml": {}, "zed.yml": {}, "a.yaml": {}, "core.v1.yml": {}, "masked-dirs": {}, "sub/b.yml": {}}}
	assert.Equal(t, []string{"core.v1.yml", "a.yaml", "zed.yml", "local.yml"}, config.ComposeFiles())
	require.NoError(t, config.CheckVersion())
	config.Files["core.v0.yml"] = File{}
	assert.ErrorContains(t, config.CheckVersion(), "agentbox upgrade")
}

func TestReadConfigRefusesLinksAndPipes(t *testing.T) {
	for name, plant := range map[string]func(path string) error{
		"link": func(path string) error { return os.Symlink("../../secret", path) },
		"pipe": func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			home, _ := scratchHome(t)
			p := Project{Root: filepath.Join(home, "app")}
			require.NoError(t, plant(filepath.Join(p.ConfigDir(), LocalFile)))
			_, err := p.ReadConfig()
			assert.ErrorContains(t, err, "local.yml is a link or a special file")
		})
	}
}
