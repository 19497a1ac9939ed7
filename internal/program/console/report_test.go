package console

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

func TestEveryErrorIsShownWithANextStep(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer out.Close()
	assert.Equal(t, 1, Flags{JSON: true}.Report(ui.Streams{Out: out, Err: out}, errors.New("odd")))
	shown, err := os.ReadFile(out.Name())
	require.NoError(t, err)
	assert.JSONEq(t, `{"code": "E0000", "message": "odd", "suggestion": "run it again with --verbose to see more"}`, string(shown))
}
