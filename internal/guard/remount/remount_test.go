package remount

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/guard/tree"
)

type recorder struct {
	calls   []string
	failure error
}

func (r *recorder) note(call string) error {
	r.calls = append(r.calls, call)
	return nil
}

func (r *recorder) Pause(context.Context, string) error  { return r.note("pause") }
func (r *recorder) Resume(context.Context, string) error { return r.note("resume") }
func (r *recorder) Remove(context.Context, string) error { return r.note("remove") }

func (r *recorder) Remount(_ context.Context, _, _ string, mounts []Mount) error {
	for _, mount := range mounts {
		_ = r.note(filepath.Base(mount.Target))
	}
	return r.failure
}

func TestKeeperRestoresOnlyWhatWasReplaced(t *testing.T) {
	dir, engine := t.TempDir(), &recorder{}
	mounts := []Mount{{Target: dir + "/edited"}, {Target: dir + "/replaced"}, {Target: dir + "/returned"}, {Target: dir + "/absent"}}
	for _, mount := range mounts[:3] {
		require.NoError(t, os.WriteFile(mount.Target, nil, 0o644))
	}
	keeper := (&Restorer{Engine: engine}).Keep(mounts)
	defer keeper.Close()

	require.NoError(t, os.Remove(dir+"/replaced"))
	for _, mount := range mounts[:2] {
		require.NoError(t, os.WriteFile(mount.Target, []byte("new"), 0o644))
	}
	require.NoError(t, keeper.Update(t.Context(), tree.Change{Placed: []string{dir + "/returned"}}, mounts))
	require.NoError(t, keeper.Update(t.Context(), tree.Change{Unknown: true}, mounts))
	assert.Equal(t, []string{"pause", "replaced", "returned", "resume"}, engine.calls)
}

func TestFailedRepairNeverResumes(t *testing.T) {
	engine := &recorder{failure: errors.New("no helper")}
	var told error
	restorer := &Restorer{Engine: engine, Stop: func(why error) { told = why }}

	require.Error(t, restorer.Restore(t.Context(), []Mount{{Target: "/p/.env"}}))
	assert.Equal(t, []string{"pause", ".env", "remove"}, engine.calls)
	assert.ErrorContains(t, told, "/p/.env changed on the host and could not be guarded again (no helper)")
}
