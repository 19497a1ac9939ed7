package netlog

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestEachConnectionIsListedOnce(t *testing.T) {
	log, start := Of(state.ProjectDir(t.TempDir())), time.Now()
	for _, entry := range []Entry{
		{ID: 2, Time: start.Add(time.Second), Received: 2},
		{ID: 1, Time: start, Open: true},
		{ID: 1, Time: start, Received: 1},
		{ID: 2, Time: start.Add(time.Second), Open: true},
	} {
		require.NoError(t, log.Append(entry))
	}
	entries, reader, err := log.Open()
	require.NoError(t, err)
	defer reader.Close()
	require.Len(t, entries, 2)
	assert.Equal(t, []int64{1, 2}, []int64{entries[0].Received, entries[1].Received})
}

func TestLogIsBoundedAndFollowedAcrossRotations(t *testing.T) {
	log := Of(state.ProjectDir(t.TempDir()))
	_, reader, err := log.Open()
	require.NoError(t, err)
	defer reader.Close()
	ctx, stop := context.WithCancel(t.Context())
	shown, ended := make(chan uint64), make(chan error)
	go func() { ended <- reader.Follow(ctx, func(e Entry) error { shown <- e.ID; return nil }) }()

	const perFile = 10
	for id := range uint64(3*perFile + 1) {
		require.NoError(t, log.Append(Entry{ID: id, Reason: strings.Repeat("x", maxSize/perFile)}))
		require.Equal(t, id, <-shown)
	}
	stop()
	require.ErrorIs(t, <-ended, context.Canceled)

	entries, again, err := log.Open()
	require.NoError(t, err)
	defer again.Close()
	assert.Len(t, entries, perFile+1)
	files, err := os.ReadDir(log.dir())
	require.NoError(t, err)
	assert.Len(t, files, 3, "two files and a lock")
}
