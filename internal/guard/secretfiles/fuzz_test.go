package secretfiles

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/git/gitignore"
	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func FuzzAnyPatternsHideOnlyWhatTheQuickTestPasses(f *testing.F) {
	f.Add(".env*\n!*.example # a\n/{b,c}/**/[d-e]?\nf/\n", "b/a/D1")
	f.Fuzz(func(t *testing.T, text, file string) {
		patterns, err := Parse(textfile.Decode([]byte(text)))
		if err != nil || !fs.ValidPath(file) || file == "." {
			return
		}
		assert.True(t, slices.ContainsFunc(strings.Split(file, "/"), patterns.mayName) || !patterns.Hides(file))
	})
}

func FuzzAnIgnoreRuleCoversItsFile(f *testing.F) {
	repo := gittest.Repo(f)
	f.Add("a b/#![c]*\\ ")
	f.Fuzz(func(t *testing.T, file string) {
		if fs.ValidPath(file) && file != "." {
			ignored, _ := gitignore.Parse(ignoreRules([]string{repo.Path(file)})).Match(file, false)
			assert.True(t, ignored)
		}
	})
}

func TestAPatternThatWouldTakeLongOrHideNothingIsRefused(t *testing.T) {
	_, err := Parse([]byte(strings.Repeat("{a,a}", 40) + "b"))
	assert.ErrorContains(t, err, "too many {a,b} choices")
	_, err = Parse(textfile.Decode([]byte("cl\xe9.json")))
	assert.ErrorContains(t, err, "save the file as UTF-8")
}
