package services

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

type fakeEngine struct {
	endpoint string
	failure  error
	removed  []*types.Project
}

func (e *fakeEngine) Endpoint() string { return e.endpoint }

func (e *fakeEngine) RemoveServices(_ context.Context, project *types.Project, _ string) (stopErr, err error) {
	e.removed = append(e.removed, project)
	return nil, e.failure
}

func newState(t *testing.T) state.Dir {
	st := state.Dir(t.TempDir())
	require.NoError(t, os.MkdirAll(st.Project("id").Path(), 0o700))
	return st
}

func take(t *testing.T, st state.Dir, e Engine, service types.ServiceConfig) (lease *Lease, shared bool) {
	lease = NewLease(st, "id")
	project := &types.Project{Name: "demo", Services: types.Services{service.Name: service}}
	require.NoError(t, lease.Take(t.Context(), e, project, func(is bool) error { shared = is; return nil }))
	return lease, shared
}

func TestTheLastReleaseStopsWhatEverySandboxStarted(t *testing.T) {
	st, e := newState(t), &fakeEngine{endpoint: "one"}
	db := types.ServiceConfig{Name: "db", PreStop: []types.ServiceHook{{Command: types.ShellCommand{"dump", "all"}}}}
	first, shared := take(t, st, e, db)
	assert.False(t, shared)
	second, shared := take(t, st, e, types.ServiceConfig{Name: "cache"})
	assert.True(t, shared)

	require.NoError(t, first.Release(t.Context(), e))
	assert.Empty(t, e.removed)
	require.NoError(t, second.Release(t.Context(), e))
	require.Len(t, e.removed, 1)
	assert.Equal(t, []string{"cache", "db"}, e.removed[0].ServiceNames())
	assert.Equal(t, db.PreStop, e.removed[0].Services["db"].PreStop)
	assert.NoFileExists(t, second.recordPath())
}

func TestLeftoversAreRemovedBeforeAStart(t *testing.T) {
	st, e := newState(t), &fakeEngine{endpoint: "one", failure: errors.New("busy")}
	failed, _ := take(t, st, e, types.ServiceConfig{Name: "db"})
	require.ErrorContains(t, failed.Release(t.Context(), e), "busy")

	e.failure = nil
	_, shared := take(t, st, e, types.ServiceConfig{Name: "db"})
	assert.False(t, shared)
	assert.Len(t, e.removed, 2)
}
