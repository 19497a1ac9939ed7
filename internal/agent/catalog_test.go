package agent

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

func BenchmarkLoad(b *testing.B) {
	st := state.Dir(b.TempDir())
	for b.Loop() {
		_, err := Load(st)
		require.NoError(b, err)
	}
}
