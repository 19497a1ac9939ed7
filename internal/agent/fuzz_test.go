package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func FuzzFlagsBelongToANameAndCanBePassed(f *testing.F) {
	f.Add(`claude --model "a b" '$(c)' # d`)
	f.Fuzz(func(t *testing.T, line string) {
		flags := Flags{}
		if flags.add(line) != nil {
			assert.Empty(t, flags)
		}
		for name, words := range flags {
			assert.Regexp(t, `^(\*|[a-z0-9][a-z0-9_-]*)$`, name)
			assert.NotContains(t, strings.Join(words, ""), "\x00")
		}
	})
}

func FuzzAValueInATemplateStaysOneJSONString(f *testing.F) {
	f.Add(`a"b\${X}é`)
	f.Fuzz(func(t *testing.T, value string) {
		if text := Template("[${X}]\n").Render([]string{"X=" + value}); len(text) > 0 {
			var read []string
			require.NoError(t, json.Unmarshal(text, &read))
			assert.Equal(t, []string{strings.ToValidUTF8(value, "\uFFFD")}, read)
		}
	})
}

func FuzzAnAcceptedDefinitionStaysInTheHome(f *testing.F) {
	for _, name := range []string{"claude", "codex"} {
		text, err := os.ReadFile("../../agents/" + name + ".yml")
		require.NoError(f, err)
		f.Add(name, text)
	}
	f.Fuzz(func(t *testing.T, name string, text []byte) {
		definition, err := decode(name, textfile.Decode(text), Definition{})
		if err != nil {
			return
		}
		for _, settings := range definition.Settings {
			assert.True(t, filepath.IsLocal(settings.File), settings.File)
		}
		for _, login := range definition.Login {
			assert.True(t, filepath.IsLocal(login.File), login.File)
		}
	})
}
