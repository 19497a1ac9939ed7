package e2b

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	testKey = "e2b_secret"
	aBox    = `{"sandboxID": "abc", "state": "running"}`
)

// answer is one reply. A status of 0 drops the connection.
type answer struct {
	status       int
	body, header string
}

// scripted opens a provider whose API gives these answers in turn, and lists what that was asked.
func scripted(t *testing.T, definition provider.Definition, answers ...answer) (provider.Provider, func() []string) {
	var mutex sync.Mutex
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		body, _ := io.ReadAll(r.Body)
		next := answers[min(len(asked), len(answers)-1)]
		asked = append(asked, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.URL, body)))
		if next.status == 0 {
			panic(http.ErrAbortHandler)
		}
		if name, value, found := strings.Cut(next.header, ": "); found {
			w.Header().Set(name, value)
		}
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	}))
	t.Cleanup(server.Close)
	p, err := definition.Open(t.Context(), provider.Host{Options: provider.Options{optionKey: testKey, optionBaseURL: server.URL, optionSandboxURL: server.URL}})
	require.NoError(t, err)
	return p, func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return asked
	}
}

func TestCreateIsRepeatedOnlyWhereItCannotHaveHappened(t *testing.T) {
	made := answer{status: 201, body: aBox}
	for name, c := range map[string]struct {
		first    answer
		requests int
		code     provider.Code
	}{
		"asked to wait":      {answer{429, "", "Retry-After: 0"}, 2, ""},
		"asked to wait long": {answer{429, "", "Retry-After: 3600"}, 1, provider.CodeQuota},
		"quota":              {answer{429, `{"code": 429, "message": "too many sandboxes"}`, ""}, 1, provider.CodeQuota},
		"bad gateway":        {answer{502, "", ""}, 1, provider.CodeCreate},
		"dropped":            {answer{}, 1, provider.CodeConnection},
		"wrong key":          {answer{401, `{"code": 401, "message": "not ` + testKey + `\u001b[2J"}`, ""}, 1, provider.CodeAuth},
		"no template":        {answer{404, `{"code": 404, "message": "template 'base' not found"}`, ""}, 1, provider.CodeNoTemplate},
		"no v2":              {answer{404, "404 page not found", ""}, 2, ""},
		"no v2 in the spec":  {answer{400, `{"message": "validation error: no matching operation was found"}`, ""}, 2, ""},
		"redirect":           {answer{307, "", "Location: /elsewhere"}, 1, provider.CodeConfig},
		"not JSON":           {answer{200, "<html>", ""}, 1, provider.CodeConnection},
		"an id with a host":  {answer{201, `{"sandboxID": "x.example.test/"}`, ""}, 1, provider.CodeConnection},
	} {
		t.Run(name, func(t *testing.T) {
			p, asked := scripted(t, Definition(), c.first, made)
			_, err := p.Create(t.Context(), provider.CreateRequest{})
			assert.Len(t, asked(), c.requests)
			if c.code == "" {
				require.NoError(t, err)
				return
			}
			require.Error(t, err)
			assert.Equal(t, c.code, provider.Classify(err).Code, err)
			assert.NotContains(t, err.Error(), testKey)
			assert.NotContains(t, err.Error(), "\x1b")
		})
	}
}

func TestTheOlderRouteIsAskedForASecuredSandbox(t *testing.T) {
	p, asked := scripted(t, Definition(), answer{status: 404}, answer{status: 201, body: aBox})
	_, err := p.Create(t.Context(), provider.CreateRequest{Template: "base", Timeout: 1500 * time.Millisecond, Offline: true})
	require.NoError(t, err)
	assert.Equal(t, `POST /sandboxes {"templateID":"base","timeout":2,"metadata":{"managed-by":"agentbox"},"allow_internet_access":false,"secure":true}`, asked()[1])
}

func TestWhatAServiceMightIgnoreIsRefusedUnsent(t *testing.T) {
	p, asked := scripted(t, AlicloudContainer(), answer{status: 201, body: aBox})
	for _, request := range []provider.CreateRequest{{Offline: true}, {CPUs: 1}, {MemoryMB: 512}} {
		_, err := p.Create(t.Context(), request)
		assert.True(t, provider.Is(err, provider.CodeUnsupported), err)
	}
	_, err := p.Connect(t.Context(), "../templates")
	assert.True(t, provider.Is(err, provider.CodeNoSandbox), err)
	assert.Empty(t, asked())
}

func TestListFollowsPagesThroughAFailure(t *testing.T) {
	p, asked := scripted(t, Definition(),
		answer{200, `[{"sandboxID": "anothers"}, {"sandboxID": "old", "metadata": {"managed-by": "agentbox"}, "startedAt": "2026-01-01T00:00:00Z", "endAt": ""}]`, "X-Next-Token: a+b="},
		answer{503, "", "Retry-After: 0"},
		answer{200, `{"sandboxes": [{"sandboxID": "new", "metadata": {"managed-by": "agentbox"}, "startedAt": "2026-01-02T00:00:00Z", "state": "paused"}]}`, ""})
	records, err := p.List(t.Context())
	require.NoError(t, err)
	require.Len(t, records, 2)
	assert.Equal(t, []any{"old", provider.Running, "new", provider.Paused}, []any{records[0].ID, records[0].Status, records[1].ID, records[1].Status})
	assert.Equal(t, "GET /v2/sandboxes?limit=100&nextToken=a%2Bb%3D", asked()[2])

	p, _ = scripted(t, Definition(), answer{200, "[]", "X-Next-Token: same"})
	_, err = p.List(t.Context())
	assert.ErrorContains(t, err, "does not end")
}

func TestResumeNamesATimeoutAndFindsTheRoute(t *testing.T) {
	paused := answer{status: 200, body: `{"sandboxID": "abc", "state": "paused"}`}
	p, asked := scripted(t, Definition(), paused, paused, answer{status: 404}, answer{status: 201, body: aBox})
	box, err := p.Connect(t.Context(), "abc")
	require.NoError(t, err)
	require.NoError(t, box.Resume(t.Context()))
	assert.Equal(t, []string{
		"GET /sandboxes/abc", "GET /sandboxes/abc", `POST /v2/sandboxes/abc/connect {"timeout":300}`, `POST /sandboxes/abc/connect {"timeout":300}`,
	}, asked())
}

func TestASandboxThatIsGoneEndsItsConnection(t *testing.T) {
	p, _ := scripted(t, Definition(), answer{status: 200, body: aBox}, answer{status: 502}, answer{status: 404})
	box, err := p.Connect(t.Context(), "abc")
	require.NoError(t, err)
	_, err = box.Processes(t.Context())
	require.True(t, provider.Is(err, provider.CodeNoSandbox), err)
	<-box.Done()
	assert.NoError(t, box.Kill(t.Context()))
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct {
		settings           settings
		replied, api, envd string
	}{
		{e2bSettings(provider.Options{optionDomain: "e.test"}), "", "https://api.e.test", "https://49983-abc.e.test"},
		{e2bSettings(provider.Options{optionDomain: "e.test"}), "x@other.test/", "https://api.e.test", "https://49983-abc.e.test"},
		{cubeSettings(provider.Options{optionDomain: "c.test", optionBaseURL: "http://c"}), "own.test", "http://c", "http://49983-abc.own.test"},
		{kruiseSettings(provider.Options{optionBaseURL: "https://api.k.test/"}), "other.test", "https://api.k.test", "https://49983-abc.k.test"},
		{kruiseSettings(provider.Options{optionProtocol: "private", optionBaseURL: "http://k:81/kruise/api"}), "", "http://k:81/kruise/api", "http://k:81/kruise/abc/49983"},
	} {
		assert.Equal(t, c.api, c.settings.api)
		assert.Equal(t, c.envd, c.settings.envdAddress(e2bwire.Sandbox{SandboxID: "abc", Domain: c.replied}))
	}
	for _, wrong := range []provider.Options{{optionDomain: "https://e.test"}, {optionProxy: "a b"}, {optionBaseURL: "https://me:word@e.test"}} {
		assert.Error(t, checkAddresses("e2b", wrong), wrong)
	}
}

func TestCubesDomainIsNotTrustedToThePublicDNS(t *testing.T) {
	for address, allowed := range map[string]bool{"127.0.0.1:80": true, "10.1.2.3:80": true, "[fd00::1]:80": true, "203.0.113.9:80": false, "[2001:db8::1]:80": false} {
		assert.Equal(t, allowed, refusePublic("tcp", address, nil) == nil, address)
	}
}
