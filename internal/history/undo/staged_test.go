package undo

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
)

func TestStagedIgnoresARefreshInEachFormatOfTheIndex(t *testing.T) {
	gittest.Home(t)
	for _, format := range []string{"sha1", "sha256"} {
		for _, version := range []string{"2", "3", "4"} {
			repo := gittest.Temp(t)
			repo.Git("init", "-q", "--object-format", format)
			for _, name := range []string{"a", "ab", "dir/longer-name", "z"} {
				repo.Commit(name, name)
			}
			if version == "3" {
				repo.Git("update-index", "--skip-worktree", "ab")
			}
			repo.Git("update-index", "--index-version", version)
			read := func() []byte { return staged([]byte(repo.Read(".git/index")), repo.Read(".git/config")) }
			raw, before := repo.Read(".git/index"), read()

			require.NoError(t, os.Chtimes(repo.Path("z"), time.Time{}, time.Now().Add(-time.Hour)))
			repo.Git("status")
			require.NotEqual(t, raw, repo.Read(".git/index"))
			assert.Equal(t, before, read())
			repo.Git("update-index", "--chmod=+x", "z")
			assert.NotEqual(t, before, read())
		}
	}
}

func TestStagedTakesAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		index := append([]byte("DIRC\x00\x00\x00\x02"), rapid.SliceOfN(rapid.Byte(), 0, 300).Draw(t, "rest")...)
		assert.LessOrEqual(t, len(staged(index, "")), len(index))
	})
}
