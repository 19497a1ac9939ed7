package gitconfig

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/git/gittest"
)

func FuzzGitAgreesOnWhatAConfigHolds(f *testing.F) {
	gittest.Home(f)
	f.Add("[a \"b\\\"c\"] d = \" e\\t\" ; f\n\tg\n[http]\n\tx = a\\\n b\n")
	f.Add("[core] [http] extraHeader = a\n")
	f.Add("[core][credential]\nhelper = a\n")
	f.Add("[remote \"a]\"] token = a\n")
	f.Add("[remote \"a\"]\nurl = https://me:\\\npassword@a.test\n")
	f.Add("[remote \"a\"]\nurl = \"https:\"//me:password@a.test\n")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse(t.Context(), []byte(text))
		if err != nil || strings.Contains(text, "\x00") {
			return
		}
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return !strings.Contains(e.Key, ".") })
		again, err := Parse(t.Context(), Render(entries))
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint(entries), fmt.Sprint(again))
		for _, entry := range entries {
			section, _, name := entry.Split()
			if !entry.Bare && isSecret(section, name) || withoutUserInfo(entry.Value) != entry.Value {
				assert.True(t, MayHoldCredentials(text), entry)
			}
		}
	})
}
