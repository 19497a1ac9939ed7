package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// e2bVariables starts a user's engine, and returns what `agentbox engine env` exports.
func e2bVariables(t *testing.T, p *harness.Project) []string {
	t.Cleanup(func() { p.Agentbox("engine", "stop").OK() })
	return strings.Fields(p.HostSh(`eval "$(agentbox engine env)"; env | grep ^E2B_ | sort`).OK())
}

// e2bLike stands in for a service of E2B's kind. It admits only that service's addresses, routes and
// headers, and hands what it admits to an agentbox engine, so that processes and files are real.
type e2bLike struct {
	// key is what the API wants. routes is a pattern for all that it has.
	key, routes string
	// api and envd are patterns for a host and a path. Both end in a group for the route, and envd has one for the id before.
	api, envd string
	// domain and version are what the service says of each sandbox.
	domain, version string
	// user, if set, must be named in each call to envd.
	user string
	// noToken means that sandboxes have no access token.
	noToken bool

	t         *testing.T
	engine    *url.URL
	engineKey string
	tokens    sync.Map
}

func (s *e2bLike) start(t *testing.T) http.HandlerFunc {
	variables := e2bVariables(t, harness.New(t).Init(harness.AllPresets))
	var err error
	s.t, s.engineKey = t, strings.TrimPrefix(variables[0], "E2B_API_KEY=")
	s.engine, err = url.Parse(strings.TrimPrefix(variables[1], "E2B_API_URL="))
	require.NoError(t, err)
	api, envd, routes := regexp.MustCompile("^"+s.api+"$"), regexp.MustCompile("^"+s.envd+"$"), regexp.MustCompile("^("+s.routes+")$")
	return func(w http.ResponseWriter, r *http.Request) {
		toAPI, toEnvd := api.FindStringSubmatch(r.Host+r.URL.Path), envd.FindStringSubmatch(r.Host+r.URL.Path)
		switch {
		case toEnvd != nil:
			s.serveEnvd(w, r, toEnvd[1], toEnvd[2])
		case !assert.NotNil(t, toAPI, "a request for %s%s", r.Host, r.URL.Path), !routes.MatchString(r.Method + " " + toAPI[1]):
			http.NotFound(w, r)
		case r.Header.Get("X-API-Key") != s.key:
			http.Error(w, `{"code": 401, "message": "invalid key `+r.Header.Get("X-API-Key")+`"}`, http.StatusUnauthorized)
		default:
			r.Header.Set("X-API-Key", s.engineKey)
			s.pass(w, r, toAPI[1], s.redescribe)
		}
	}
}

func (s *e2bLike) serveEnvd(w http.ResponseWriter, r *http.Request, id, route string) {
	assert.Empty(s.t, r.Header.Get("X-API-Key"), "envd is part of the sandbox")
	if user, _, _ := r.BasicAuth(); s.user != "" {
		assert.Equal(s.t, s.user, user, route)
	}
	if token, _ := s.tokens.Load(id); s.noToken && assert.Empty(s.t, r.Header.Get("X-Access-Token")) {
		r.Header.Set("X-Access-Token", token.(string))
	}
	if s.version < "0.5.2" && strings.HasSuffix(route, "/CloseStdin") {
		http.NotFound(w, r)
		return
	}
	r.Header.Set("E2b-Sandbox-Id", id)
	s.pass(w, r, route, nil)
}

func (s *e2bLike) pass(w http.ResponseWriter, r *http.Request, route string, modify func(*http.Response) error) {
	// Otherwise the first bytes of a stream can cut off the request's body.
	_ = http.NewResponseController(w).EnableFullDuplex()
	(&httputil.ReverseProxy{ModifyResponse: modify, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(request *httputil.ProxyRequest) {
		request.Out.URL.Path = route
		request.Out.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=100", "limit=1", 1) // a list has pages
		request.SetURL(s.engine)
	}}).ServeHTTP(w, r)
}

// redescribe puts the service's facts in place of the engine's.
func (s *e2bLike) redescribe(reply *http.Response) error {
	body, err := io.ReadAll(reply.Body)
	_ = reply.Body.Close()
	var box map[string]any
	if json.Unmarshal(body, &box) == nil && box["sandboxID"] != nil {
		s.tokens.Store(box["sandboxID"], box["envdAccessToken"])
		box["domain"], box["envdVersion"] = s.domain, s.version
		if s.noToken {
			delete(box, "envdAccessToken")
		}
		body, err = json.Marshal(box)
	}
	reply.Header.Del("Content-Length")
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return err
}
