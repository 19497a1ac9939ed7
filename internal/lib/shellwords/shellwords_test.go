package shellwords

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSplitExpandsNothing(t *testing.T) {
	words, err := Split(`a\ b "c \"d\" \n $E" '' ~ {x,y} $(f g) ${H:-i} a#b k="l m" # comment`)
	require.NoError(t, err)
	assert.Equal(t, []string{"a b", `c "d" \n $E`, "", "~", "{x,y}", "$(f g)", "${H:-i}", "a#b", "k=l m"}, words)
}

func TestSplitUndoesQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[ -~é]*`), 1, 5).Draw(t, "words")
		var line string
		for _, word := range words {
			line += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		split, err := Split(line)
		require.NoError(t, err)
		require.Equal(t, words, split)
	})
}

func TestCommandsFindsEach(t *testing.T) {
	commands, err := Commands(`A=1 jq -r .x | { read f && "$HOME/fmt" "$(which y)"; }`)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"jq", "-r", ".x"}, {"read", "f"}, {"$HOME/fmt", "$(which y)"}, {"which", "y"}}, commands)
}
