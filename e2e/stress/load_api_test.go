//go:build stress

package stress

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type object = map[string]any

// loadAPI calls the HTTP engine, on a new connection each time.
type loadAPI struct {
	t      *testing.T
	client *http.Client

	Host, Token string
	Port, PID   int
}

func (u *loadUser) startAPI() *loadAPI {
	u.t.Cleanup(func() { u.Agentbox("engine", "stop") })
	u.Agentbox("engine", "env", "--idle-timeout", "3600").OK()
	api := &loadAPI{t: u.t, client: &http.Client{Timeout: 10 * time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}}
	require.NoError(u.t, json.Unmarshal([]byte(u.Read("~/.agentbox/engine.json")), api))
	return api
}

// send takes a path below /v1/sandboxes.
func (a *loadAPI) send(method, path string, body object) *http.Response {
	encoded, err := json.Marshal(body)
	require.NoError(a.t, err)
	request, err := http.NewRequestWithContext(a.t.Context(), method, fmt.Sprintf("http://%s:%d/v1/sandboxes%s", a.Host, a.Port, path), bytes.NewReader(encoded))
	require.NoError(a.t, err)
	request.Header.Set("Authorization", "Bearer "+a.Token)
	response, err := a.client.Do(request)
	require.NoError(a.t, err)
	return response
}

func (a *loadAPI) try(method, path string, body object) (status int, reply string) {
	response := a.send(method, path, body)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	return response.StatusCode, string(text)
}

func (a *loadAPI) call(method, path string, body object) (reply object) {
	status, text := a.try(method, path, body)
	require.Less(a.t, status, 300, "%s %s: %s", method, path, text)
	require.NoError(a.t, json.Unmarshal([]byte(text), &reply))
	return reply
}

func (a *loadAPI) create() string {
	return a.call("POST", "", object{"template": plainImage, "timeout": 3600})["sandbox_id"].(string)
}

func (a *loadAPI) run(id, script string) any {
	return a.call("POST", "/"+id+"/commands/run", object{"cmd": script, "shell": true, "timeout": 0})["stdout"]
}
