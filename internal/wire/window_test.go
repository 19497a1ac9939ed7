package wire

import (
	"testing"

	"github.com/libp2p/go-yamux/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWindowsStopGrowingAtTheBudgetUntilAStreamEnds(t *testing.T) {
	const growingPriority = 128
	var budget windowBudget
	open := func() yamux.MemoryManager {
		share, err := budget.share()
		require.NoError(t, err)
		require.NoError(t, share.ReserveMemory(256<<10, openingPriority))
		return share
	}
	first := open()
	require.NoError(t, first.ReserveMemory(maxWindowGrowth, growingPriority))
	second := open()
	require.Error(t, second.ReserveMemory(1, growingPriority))

	first.Done()
	first.Done()
	require.Error(t, first.ReserveMemory(1, growingPriority), "an ended stream would never give it back")
	assert.NoError(t, second.ReserveMemory(maxWindowGrowth, growingPriority))
	assert.Error(t, second.ReserveMemory(1, growingPriority))
}
