package providers

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestAWaitForThePluginStoreCanBeInterrupted(t *testing.T) {
	st := state.Dir(t.TempDir())
	require.NoError(t, statefile.Write(st.Path("providers", "mine", "abx-provider.toml"), nil))
	lock, err := statefile.Lock(st.Path("providers", ".lock"))
	require.NoError(t, err)
	defer lock.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Find(ctx, st, "mine")
	assert.ErrorIs(t, err, context.Canceled)
	_, err = All(ctx, st)
	assert.ErrorIs(t, err, context.Canceled)
}
