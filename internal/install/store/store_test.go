package store_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/state"
)

type fixture struct {
	store.Store
	t      *testing.T
	bin    string
	server *releasetest.Server
	tool   store.Program
}

func setUp(t *testing.T) *fixture {
	st, server := state.Dir(t.TempDir()), releasetest.NewServer(t)
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0", "4.0.0"} {
		server.Publish(t, "tool", version)
	}
	f := &fixture{Store: store.New(st), t: t, bin: st.Bin(), server: server, tool: store.Program{Name: "tool", Source: server.Source("tool")}}
	f.Arch = "amd64"
	return f
}

func (f *fixture) use(version string) store.Switch {
	change, err := f.Use(f.t.Context(), f.tool, version, releasetest.Silent{})
	require.NoError(f.t, err)
	return change
}

func TestPruningKeepsTheCurrentThePreviousAndTheHeld(t *testing.T) {
	f := setUp(t)
	f.use("1.0.0")
	_, hold, err := f.HoldCurrent("tool")
	require.NoError(t, err)
	f.use("4.0.0")
	f.use("2.0.0")
	f.use("3.0.0")
	assert.Equal(t, []string{"3.0.0", "2.0.0", "1.0.0"}, f.Versions("tool"))

	require.NoError(t, hold.Close())
	assert.False(t, f.use("2.0.0").Downloaded)
	assert.Equal(t, []string{"3.0.0", "2.0.0"}, f.Versions("tool"))
	_, err = f.Hold("tool", "1.0.0")
	require.ErrorIs(t, err, store.ErrNotInstalled)
}

func TestAnInterruptedDownloadChangesNothing(t *testing.T) {
	f := setUp(t)
	f.use("1.0.0")
	ctx, interrupt := context.WithCancel(t.Context())
	f.server.Handle("/tool/download/v2.0.0/amd64.tar.gz", func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})
	_, err := f.Use(ctx, f.tool, "2.0.0", releasetest.Silent{})
	require.ErrorIs(t, err, context.Canceled)
	left, _ := filepath.Glob(filepath.Join(f.bin, "tool/*"))
	assert.Equal(t, []string{filepath.Join(f.bin, "tool/1.0.0"), filepath.Join(f.bin, "tool/current")}, left)
}

func TestADamagedVersionIsDownloadedAgain(t *testing.T) {
	f := setUp(t)
	require.NoError(t, os.Remove(filepath.Join(f.bin, f.use("1.0.0").To.Executable)))
	_, err := f.Current("tool")
	require.ErrorContains(t, err, "agentbox agent update tool")
	assert.True(t, f.use("1.0.0").Downloaded)
}

func TestAProgramKeepsItsProcessorUntilToldAnother(t *testing.T) {
	f := setUp(t)
	f.use("1.0.0")
	hold, err := f.Hold("tool", "1.0.0")
	require.NoError(t, err)
	f.Arch = "arm64"
	_, err = f.Use(t.Context(), f.tool, "1.0.0", releasetest.Silent{})
	require.ErrorContains(t, err, "a running sandbox uses it")

	require.NoError(t, hold.Close())
	assert.Equal(t, "arm64", f.use("1.0.0").To.Arch)
	f.Arch = ""
	assert.Equal(t, "arm64", f.use(release.Latest).To.Arch)
}

func TestUpdatesAtOnceDownloadOnce(t *testing.T) {
	f := setUp(t)
	downloaded := make([]bool, 4)
	var updates sync.WaitGroup
	for i := range downloaded {
		updates.Go(func() {
			change, err := f.Use(t.Context(), f.tool, release.Latest, releasetest.Silent{})
			assert.NoError(t, err)
			downloaded[i] = change.Downloaded
		})
	}
	updates.Wait()
	assert.ElementsMatch(t, []bool{true, false, false, false}, downloaded)
}
