package author

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/template"
)

func TestStartersAreValidUnderAnyName(t *testing.T) {
	t.Parallel()
	require.Equal(t, []string{"minimal", "node", "python"}, Starters())
	for _, starter := range Starters() {
		for _, name := range []string{"web", "1.10", "null"} {
			files, err := Starter(starter)
			require.NoError(t, err)
			_, rest, _ := strings.Cut(string(files[template.FileName].Data), "\n")
			require.NoError(t, files.Rename(name))
			m, ignored, err := template.Parse(files[template.FileName].Data)
			require.NoError(t, err)
			assert.Equal(t, name, m.Name)
			assert.Empty(t, ignored)
			assert.Contains(t, string(files[template.FileName].Data), rest)
		}
	}
}

func TestTheAgentsExampleIsValid(t *testing.T) {
	t.Parallel()
	m, ignored, err := template.Parse([]byte(instructions[strings.Index(instructions, "\nname:"):]))
	require.NoError(t, err)
	assert.Empty(t, ignored)
	assert.True(t, m.Build.Copies())
}
