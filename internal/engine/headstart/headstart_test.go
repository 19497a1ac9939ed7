package headstart

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestOnlyTheSameRequestGetsTheContainer(t *testing.T) {
	short, err := os.MkdirTemp("/tmp", "socket")
	require.NoError(t, err)
	defer os.RemoveAll(short)
	request := Request{Socket: filepath.Join(short, "s"), APIVersion: "1.41", Body: []byte(`{"Image":"a"}`), Volumes: []string{"cache"}}
	calls := make(chan string, 100)
	engine := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls <- r.Method + " " + r.URL.Path
		if strings.HasSuffix(r.URL.Path, "/pruned") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(`{"Id":"made"}`))
	}))
	engine.Listener, err = net.Listen("unix", request.Socket)
	require.NoError(t, err)
	engine.Start()
	defer engine.Close()
	dir := state.ProjectDir(t.TempDir())
	start := func() (id string, made []string) {
		attempt := Begin(dir, "box")
		id, _ = attempt.Claim(request)
		attempt.Discard()
		for len(calls) > 0 {
			made = append(made, <-calls)
		}
		return id, made
	}

	id, made := start()
	assert.Empty(t, id)
	assert.Empty(t, made)

	id, made = start()
	assert.Equal(t, "made", id)
	assert.Equal(t, []string{"GET /v1.41/volumes/cache", "POST /v1.41/containers/create"}, made)

	request.Body, request.Volumes = []byte(`{"Image":"b"}`), []string{"pruned"}
	id, made = start()
	assert.Empty(t, id)
	assert.Contains(t, made, "DELETE /v1.41/containers/made")

	id, made = start()
	assert.Empty(t, id)
	assert.Equal(t, []string{"GET /v1.41/volumes/pruned"}, made)
}
