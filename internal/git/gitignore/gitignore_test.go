package gitignore

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzMatchAgreesWithGit(f *testing.F) {
	gittest.Home(f)
	repo := gittest.Repo(f)
	files := []string{"a/a/b", "a/b/a/ab", "a/b/b", "a/ab", "b/a", "b/b/1", "ab", "1", "{a,b}", "a ", "#a", "!a", "b/.a", "c/a.b"}
	for _, name := range files {
		repo.Write(name, "")
	}
	piece := rapid.SampledFrom([]string{
		"a", "b", "a", "b", "/", "/", "*", "*", "?", "**/", "/**", "[ab]", "[!a]", "[^b]", "[a-c]", "[[:digit:]]", "{a,b}", `\ `, " ", "!", `\!`, "#", `\#`, ".",
	})
	line := rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces []string) string { return strings.Join(pieces, "") }).
		// Git's documentation calls other runs of stars invalid.
		Filter(func(line string) bool {
			return !strings.Contains(strings.ReplaceAll(strings.ReplaceAll("/"+line+"/", "/**/", "//"), "/**/", "//"), "**")
		})
	fuzztest.Property(f, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") +
			strings.Join(rapid.SliceOfN(line, 1, 4).Draw(t, "lines"), rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "end"))
		require.NoError(t, os.WriteFile(repo.Path(".gitignore"), []byte(text), 0o600))
		output, _ := hostgit.Pipe(t.Context(), repo.Dir, []byte(strings.Join(files, "\x00")), "check-ignore", "--stdin", "-z")
		rules := Parse([]byte(text))
		var ours []string
		for _, name := range files {
			for at := name; at != "."; at = path.Dir(at) {
				if ignored, _ := rules.Match(at, at != name); ignored {
					ours = append(ours, name)
					break
				}
			}
		}
		require.Equal(t, hostgit.Fields(output), ours)
	})
}
