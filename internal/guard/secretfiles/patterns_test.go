package secretfiles

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
	"github.com/agentbox-cli/agentbox/internal/project"
)

func TestDefaultPatterns(t *testing.T) {
	defaults, err := Of(project.Config{})
	require.NoError(t, err)
	for _, name := range strings.Fields(".env a/b/.env.local .Env id_rsa certs/a.PEM .env~ #.env# .id_rsa.swp .env.bak .env___jb_tmp___") {
		assert.True(t, defaults.Hides(name), name)
	}
	for _, name := range strings.Fields(".env.example .env.local.sample .env.sandbox .env.example~ .envrc env id_rsa.pub key.go node_modules/a/test.pem") {
		assert.False(t, defaults.Hides(name), name)
	}
}

func TestPatternsFollowGitignore(t *testing.T) {
	for _, c := range []struct{ text, hidden, shown string }{
		{"cl\u00e9", "CLE\u0301", "cle"},
		{"/top", "top", "a/top"},
		{"./a/b", "a/b", "c/a/b"},
		{"secrets/", "a/secrets/b/c", "secrets"},
		{"secrets\n!secrets/public", "secrets/a", "secrets/public"},
		{"a/**", "a/b/c", "b/a/c"},
		{"!x\nx # why", "x", "y"},
		{"*.{yml,json}", "a.json", "a.go"},
	} {
		patterns, err := Parse([]byte(c.text))
		require.NoError(t, err)
		assert.True(t, patterns.Hides(c.hidden), "%q hides %s", c.text, c.hidden)
		assert.False(t, patterns.Hides(c.shown), "%q shows %s", c.text, c.shown)
	}
}

func TestFaultyPatternsAreNamed(t *testing.T) {
	for text, want := range map[string]string{"a\n../b": "masked-files:2", "[a": "unclosed", "!": "names nothing", strings.Repeat("a\n", 501): "limit is 500"} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzQuickTestMissesNoHiddenFile(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		patterns, err := Parse([]byte(rapid.StringMatching(`(!?/?[aB*?]{1,3}(/[aB*?]{1,2})?/?\n){1,3}`).Draw(t, "text")))
		require.NoError(t, err)
		file := rapid.StringMatching(`[aAb]{1,3}(/[aAb]{1,3}){0,2}~?`).Draw(t, "file")
		named := false
		for at := file; at != "."; at = path.Dir(at) {
			named = named || patterns.mayName(path.Base(at))
		}
		assert.True(t, named || !patterns.Hides(file))
	})
}
