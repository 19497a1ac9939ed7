package secretfiles

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/state"
)

type fixture struct {
	*testing.T
	root, state string
}

func newFixture(t *testing.T, names ...string) fixture {
	f := fixture{t, hostpath.RealPath(t.TempDir()), t.TempDir()}
	f.write(names...)
	return f
}

func (f fixture) write(names ...string) {
	for _, name := range names {
		require.NoError(f, os.MkdirAll(filepath.Dir(filepath.Join(f.root, name)), 0o755))
		require.NoError(f, os.WriteFile(filepath.Join(f.root, name), []byte(name), 0o644))
	}
}

func (f fixture) move(from, to string) {
	require.NoError(f, os.Rename(filepath.Join(f.root, from), filepath.Join(f.root, to)))
}

// hidden starts a sandbox's guard, and lists what it covers.
func (f fixture) hidden(text string) (names []string) {
	patterns, err := Parse([]byte(text))
	require.NoError(f, err)
	index, err := tree.Open(f.root, "", nil)
	require.NoError(f, err)
	guard := Guard{Finder: Finder{index, patterns, state.ProjectDir(f.state)}, Notify: f.Logf}
	_, err = guard.Start(f.Context())
	require.NoError(f, err)
	for _, path := range guard.Paths() {
		names = append(names, guard.relative(path))
	}
	return names
}

func TestFolderPatternHidesItsFilesButNotAVirtualEnv(t *testing.T) {
	f := newFixture(t, "secrets/a", "secrets/b/c", "other", ".env/pyvenv.cfg", ".env/lib/x.py", "web/.env/prod")
	assert.Equal(t, []string{"secrets/a", "secrets/b/c", "web/.env/prod"}, f.hidden("secrets/\n.env"))
}

func TestSecretMovedToAnUnhiddenPathStaysHidden(t *testing.T) {
	const text = ".env\n!/web/.env"
	f := newFixture(t, "api/.env", "web/.env")
	assert.Equal(t, []string{"api/.env"}, f.hidden(text))
	f.move("web", "old")
	f.move("api", "web")
	assert.Contains(t, f.hidden(text), "web/.env")
	assert.Empty(t, f.hidden("other"), "until no pattern names where it came from")
}

func TestDecoyAtTheOldPathDoesNotFreeAMovedSecret(t *testing.T) {
	f := newFixture(t, "config/prod", "nested/x")
	f.hidden("/config/prod")
	f.move("config", "nested/.git")
	f.write("config/prod")
	assert.Equal(t, []string{"config/prod", "nested/.git/prod"}, f.hidden("/config/prod"))
}

func TestFileThatTheHostRenamesIsJudgedByItsNewName(t *testing.T) {
	f := newFixture(t, ".env")
	f.hidden(".env")
	f.move(".env", "sample")
	assert.Empty(t, f.hidden(".env"))
}

func TestSpellings(t *testing.T) {
	assert.Equal(t, []string{"/p/a/.B1", "/p/A/.B1", "/p/a/.b1", "/p/A/.b1"}, spellings("/p/a/.B1", 2, 4))
	assert.Len(t, spellings("/p/.env.local", 2, maxSpellings), maxSpellings)
	assert.Nil(t, spellings("/p/.env.staging", 2, maxSpellings))

	f := newFixture(t, ".agentbox/x")
	_, err := os.Stat(f.root + "/.Agentbox")
	assert.Equal(t, err == nil, ignoresCase(f.root))
}

func TestAFileWithTooManySpellingsIsExposedUnlessAccepted(t *testing.T) {
	f := newFixture(t)
	hidden := []secret{{Path: filepath.Join(f.root, ".env")}, {Path: filepath.Join(f.root, ".env.production")}}
	index, err := tree.Open(f.root, "", nil)
	require.NoError(t, err)
	guard := Guard{Finder: Finder{Tree: index, State: state.ProjectDir(f.state)}}

	covers, exposed := guard.coversFor(hidden, true)
	assert.Len(t, covers, 8+1)
	assert.Equal(t, []string{".env.production"}, exposed)

	_, exposed = guard.coversFor(hidden, false)
	assert.Empty(t, exposed)
	guard.PartialCovers = true
	_, exposed = guard.coversFor(hidden, true)
	assert.Empty(t, exposed)
}
