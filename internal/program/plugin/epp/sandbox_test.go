package epp

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func TestRecordsAreReadLeniently(t *testing.T) {
	t.Parallel()
	records, err := newFake(t, script{"sandbox.list": {`result {"next":null,"sandboxes":[` +
		`{"sandbox_id":7,"status":"odd","metadata":{"n":1},"created_at":"2030-01-02T03:04:05.5","expires_at":null},` +
		`{"sandbox_id":"b","status":"paused","created_at":"2030-01-02T05:04:06+02:00"}]}`}}).open().List(t.Context())
	require.NoError(t, err)
	require.Len(t, records, 2)
	assert.Equal(t, provider.Paused, records[1].Status)
	assert.Equal(t, time.Date(2030, 1, 2, 3, 4, 6, 0, time.UTC), records[1].Started.UTC())
	assert.Equal(t, provider.Record{
		ID: "7", Status: provider.Running, Metadata: map[string]string{"n": "1"}, Started: time.Date(2030, 1, 2, 3, 4, 5, 5e8, time.UTC),
	}, records[0])
}

func TestBadListingsAreRefused(t *testing.T) {
	t.Parallel()
	for _, reply := range []string{`{"sandboxes":[{}]}`, `{"sandboxes":[{"sandbox_id":"a\u001b[2J"}]}`, `{"sandboxes":[],"next":"again"}`} {
		_, err := newFake(t, script{"sandbox.list": {"result " + reply}}).open().List(t.Context())
		assertCode(t, provider.CodeProtocol, err)
	}
}

func TestAMissingSandboxIsE2009ExceptToKill(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"E2000", "E2009"} {
		missing := []string{`error {"code":-32002,"data":{"sdk_code":"` + code + `"}}`}
		box := newFake(t, script{"sandbox.get": missing, "sandbox.kill": missing, "sandbox.pause": missing, "sandbox.resume": missing, "sandbox.set_timeout": missing}).sandbox()
		_, err := box.Record(t.Context())
		for _, err := range []error{err, box.Pause(t.Context()), box.Resume(t.Context()), box.SetTimeout(t.Context(), time.Minute)} {
			assertCode(t, provider.CodeNoSandbox, err)
		}
		assert.NoError(t, box.Kill(t.Context()))
		assert.True(t, isClosed(box.Done()))
	}
}

func TestConnectingDoesNotResume(t *testing.T) {
	t.Parallel()
	f := newFake(t, script{"sandbox.get": {`result {"sandbox_id":"box","status":"paused"}`}})
	_, err := f.open().Connect(t.Context(), "box")
	require.NoError(t, err)
	assert.Empty(t, f.sent("sandbox.connect"))
}

func TestASandboxWithAnEnvdIsServedByIt(t *testing.T) {
	t.Parallel()
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NotContains(t, fmt.Sprint(r.Header, r.URL), secret)
		if r.URL.Path != "/files" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "read with "+r.Header.Get("X-Access-Token"))
	}))
	defer daemon.Close()
	f := newFake(t, script{
		"sandbox.connect": {`result {"sandbox_id":"box","envd_access_token":"its token","envd_url":"","url":"` + daemon.URL + `"}`},
		"ports.url":       {`result {"url":"https://box.example.com","headers":{"X-Pass":"hidden"}}`},
	})
	box, err := f.open().Connect(t.Context(), "box")
	require.NoError(t, err)
	file, err := box.ReadFile(t.Context(), wire.FileRequest{Path: "/a"})
	require.NoError(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "read with its token", string(content))
	assert.NotContains(t, f.file("calls"), "files.")

	address, err := box.PortURL(t.Context(), 8080)
	require.NoError(t, err)
	assert.Equal(t, "https://box.example.com", address)
	assert.Contains(t, f.file("notices"), "X-Pass")
	assert.NotContains(t, f.file("notices"), "hidden")
}
