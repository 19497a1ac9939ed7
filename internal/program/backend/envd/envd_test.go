package envd

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const testToken = "the-token"

func serving(t *testing.T, version string, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(Options{URL: server.URL, Token: testToken, Version: version})
}

func answering(t *testing.T, status int, body string) *Client {
	return serving(t, "", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func frames(messages ...string) (stream string) {
	for _, message := range messages {
		stream += string(e2bwire.Envelope(json.RawMessage(message)))
	}
	return stream
}

const started = `{"event": {"start": {"pid": 7}}}`

func TestExitsAsEnvdWritesThem(t *testing.T) {
	for end, status := range map[string]int{
		`{"exited": true, "status": "exit status 0"}`:                            0,
		`{"exitCode": 3, "exited": true, "status": "exit status 3"}`:             3,
		`{"exitCode": -1, "status": "signal: killed"}`:                           137,
		`{"exitCode": -1, "status": "signal: segmentation fault (core dumped)"}`: 139,
		`{"exitCode": -1, "status": "signal: other"}`:                            255,
	} {
		c := answering(t, 200, frames(started, `{"event": {"keepalive": {}}}`, `{"event": {"data": {"stderr": "aGk="}}}`, `{"event": {"end": `+end+`}}`))
		result, err := operate.Run(t.Context(), c, wire.Exec{Argv: []string{"x"}}, nil)
		require.NoError(t, err)
		assert.Equal(t, []any{status, "hi"}, []any{result.Exit.Status, string(result.Stderr)}, end)
	}
}

func TestABrokenStreamIsNoExit(t *testing.T) {
	for _, stream := range []string{
		"", "<html>", frames(started), frames(`{"event": {"start": {"pid": -1}}}`), frames(started, `[]`),
		frames(started) + "\x00\xff\xff\xff\xff", frames(started) + string(e2bwire.Envelope(e2bwire.StreamEnd{})),
	} {
		_, err := operate.Run(t.Context(), answering(t, 200, stream), wire.Exec{Argv: []string{"x"}}, nil)
		require.Error(t, err, "%q", stream)
		assert.Equal(t, provider.CodeConnection, provider.Classify(err).Code, err)
	}
}

func TestFailuresMatchTheirCauses(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		cause  error
	}{
		{404, `{"code": 404, "message": "path 'x' does not exist"}`, fs.ErrNotExist},
		{409, `{"code": "already_exists", "message": "` + testToken + `"}`, fs.ErrExist},
		{400, `{"code": 400, "message": "path is a directory: x"}`, syscall.EISDIR},
		{507, ``, syscall.ENOSPC},
	} {
		_, err := answering(t, c.status, c.body).WriteFile(t.Context(), wire.FileRequest{Path: "x"}, strings.NewReader(""))
		require.ErrorIs(t, err, c.cause)
		assert.NotContains(t, err.Error(), testToken)
	}
	assert.ErrorIs(t, answering(t, 404, `{"code": "not_found"}`).Resize(t.Context(), 7, wire.Size{}), wire.ErrNoProcess)
}

func TestATransferThatBreaksOffFails(t *testing.T) {
	c := serving(t, "", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Length", "10")
		_, _ = io.WriteString(w, "half")
	})
	content, err := c.ReadFile(t.Context(), wire.FileRequest{Path: "x"})
	require.NoError(t, err)
	defer content.Close()
	_, err = io.ReadAll(content)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	unreadable := errors.New("the disk is damaged")
	_, err = c.WriteFile(t.Context(), wire.FileRequest{Path: "x"}, iotest.ErrReader(unreadable))
	assert.Equal(t, unreadable, err)
}

func TestALinkIsALinkWhateverItsTargetIs(t *testing.T) {
	c := answering(t, 200, `{"entry": {"path": "/l", "type": "FILE_TYPE_DIRECTORY", "size": "3", "mode": 493, "symlinkTarget": "/etc"}}`)
	entry, err := c.Stat(t.Context(), wire.FileRequest{Path: "/l"})
	require.NoError(t, err)
	assert.Equal(t, wire.Entry{Path: "/l", Size: 3, Mode: fs.ModeSymlink | 0o755, LinkTarget: "/etc"}, entry)
}

func TestWatchPassesOnOnlyChanges(t *testing.T) {
	c := answering(t, 200, frames(`{"start": {}}`, `{"keepalive": {}}`, `{"filesystem": {"name": "a"}}`, `{"filesystem": {"name": "b", "type": "EVENT_TYPE_REMOVE"}}`))
	next, err := c.Watch(t.Context(), wire.FileRequest{Path: "."})
	require.NoError(t, err)
	event, err := next()
	require.NoError(t, err)
	assert.Equal(t, wire.FileEvent{Name: "b", Change: wire.Removed}, event)
	_, err = next()
	assert.Error(t, err)
}

func TestAnOldEnvdIsAskedOnlyWhatItKnows(t *testing.T) {
	c := serving(t, "0.1.3", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) })
	content, err := c.ReadFile(t.Context(), wire.FileRequest{Path: "x"})
	require.NoError(t, err)
	defer content.Close()
	query, _ := io.ReadAll(content)
	assert.Equal(t, "path=x&username=user", string(query))

	_, err = c.Watch(t.Context(), wire.FileRequest{Path: ".", Depth: 2})
	assert.Equal(t, provider.CodeUnsupported, provider.Classify(err).Code)

	message, _, err := c.startRequest(wire.Exec{Argv: []string{"cat"}, NoInput: true})
	require.NoError(t, err)
	assert.Nil(t, message.Stdin)
	assert.Contains(t, message.Process.Args, withoutStdin)
}

func TestTheRelayPassesOnEveryByte(t *testing.T) {
	chunks := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 1, 20), 200, 200).Example(1)
	chunks = append(chunks, []byte(`\c %s \0101 `), []byte("-n"), []byte("\x001"))
	var lines []byte
	for _, chunk := range append(chunks, nil, []byte("after the end")) {
		lines = append(lines, escapedLine(chunk)...)
	}
	cat := exec.CommandContext(t.Context(), "bash", "-c", withRelay, scriptName, "cat")
	cat.Stdin = bytes.NewReader(lines)
	passed, err := cat.Output()
	require.NoError(t, err)
	assert.Equal(t, bytes.Join(chunks, nil), passed)
}
