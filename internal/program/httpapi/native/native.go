// Package native serves the /v1 API: JSON, server-sent events, and a WebSocket terminal.
package native

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/version"
)

// Protocol names the API in /v1/health.
const Protocol = "abx-engine/1"

type api struct {
	pool    *exchange.Pool
	mux     *http.ServeMux
	started time.Time
}

// call is one request.
type call struct {
	*http.Request
	w http.ResponseWriter
	// pool leads to the provider that the request chose.
	pool *exchange.Pool
	// box is set on the routes below a sandbox.
	box provider.Sandbox
}

// A route returns its JSON reply, or nil if it has answered by itself.
type route func(call) (any, error)

// created is a reply with the status 201.
type created struct{ value any }

// object is a reply's JSON.
type object = map[string]any

func ok(err error) (any, error) { return object{"ok": true}, err }

// New returns the routes. The caller checks the token.
func New(pool *exchange.Pool, shutdown func()) http.Handler {
	a := &api{pool: pool, mux: http.NewServeMux(), started: time.Now()}
	for pattern, serve := range map[string]route{
		"GET /v1/health":     a.health,
		"POST /v1/shutdown":  afterReply(shutdown),
		"GET /v1/providers":  listProviders,
		"POST /v1/sandboxes": create,
		"GET /v1/sandboxes":  list,
		"DELETE ~":           kill,
		"GET ~/running":      running,
		"/":                  noRoute,
	} {
		a.handle(pattern, serve)
	}
	for pattern, serve := range map[string]route{
		"GET ~":                  info,
		"POST ~/connect":         connect,
		"POST ~/timeout":         setTimeout,
		"POST ~/pause":           func(c call) (any, error) { return ok(c.box.Pause(c.Context())) },
		"POST ~/resume":          func(c call) (any, error) { return ok(c.box.Resume(c.Context())) },
		"GET ~/ports/{port}/url": portURL,

		"POST ~/commands/run":           runCommand,
		"POST ~/commands/stream":        streamCommand,
		"GET ~/processes":               listProcesses,
		"POST ~/processes/{pid}/signal": onProcess(signalProcess),
		"POST ~/processes/{pid}/stdin":  onProcess(feedProcess),
		"DELETE ~/processes/{pid}":      onProcess(killProcess),
		"GET ~/terminal":                terminal,

		"GET ~/files/content": onPath(readFile),
		"PUT ~/files/content": onPath(writeFile),
		"GET ~/files/list":    onPath(listFiles),
		"GET ~/files/info":    onPath(statFile),
		"GET ~/files/exists":  onPath(fileExists),
		"GET ~/files/watch":   onPath(watchFiles),
		"DELETE ~/files":      onPath(removeFile),
		"POST ~/files/mkdir":  makeDir,
		"POST ~/files/move":   moveFile,

		"POST ~/code/run":                        runCode,
		"POST ~/code/contexts":                   createContext,
		"GET ~/code/contexts":                    listContexts,
		"POST ~/code/contexts/{context}/restart": restartContext,
		"DELETE ~/code/contexts/{context}":       removeContext,
	} {
		a.handle(pattern, onSandbox(serve))
	}
	return a.mux
}

func (a *api) handle(pattern string, serve route) {
	a.mux.HandleFunc(strings.Replace(pattern, "~", "/v1/sandboxes/{id}", 1), func(w http.ResponseWriter, r *http.Request) {
		var reply any
		choice, err := chosenBy(r)
		if err == nil {
			reply, err = serve(call{Request: r, w: w, pool: a.pool.For(choice)})
		}
		if made, isNew := reply.(created); err != nil {
			Fail(w, err)
		} else if isNew {
			exchange.Reply(w, http.StatusCreated, made.value)
		} else if reply != nil {
			exchange.Reply(w, http.StatusOK, reply)
		}
	})
}

func onSandbox(serve route) route {
	return func(c call) (_ any, err error) {
		if c.box, err = c.pool.Connect(c.Context(), c.PathValue("id")); err != nil {
			return nil, err
		}
		return serve(c)
	}
}

func afterReply(act func()) route {
	return func(c call) (any, error) {
		exchange.Reply(c.w, http.StatusOK, object{"ok": true})
		_ = http.NewResponseController(c.w).Flush()
		act()
		return nil, nil
	}
}

func noRoute(c call) (any, error) {
	return nil, &provider.Error{Code: provider.CodeMissing, Message: fmt.Sprintf("there is no route %s %s", c.Method, c.URL.Path), Suggestion: "see docs/http-api.md"}
}

func (a *api) health(call) (any, error) {
	return object{
		"protocol": Protocol, "version": version.Release(), "pid": os.Getpid(), "uptime_s": int(time.Since(a.started).Seconds()), "sessions": len(a.pool.IDs()),
	}, nil
}

func listProviders(c call) (any, error) {
	entries, err := c.pool.Providers(c.Context())
	return object{"providers": entries}, err
}

// explain gives the status and the body of an error.
func explain(err error) (int, object) {
	failure := provider.Classify(err)
	status := exchange.Status(err)
	switch { // where this protocol has a status of its own
	case failure.Code == provider.CodeCreate:
		status = http.StatusBadRequest
	case status == http.StatusForbidden, status == http.StatusGatewayTimeout:
		status = http.StatusInternalServerError
	}
	suggestion := cmp.Or(failure.Suggestion, "check the request")
	return status, object{"error": object{"type": typeOf(failure.Code), "code": failure.Code, "message": failure.Message, "suggestion": suggestion}}
}

// typeOf names the exception that a client raises.
func typeOf(code provider.Code) string {
	if code.Class() == provider.ClassAuth {
		return "AuthenticationError"
	}
	return cmp.Or(map[provider.Code]string{
		provider.CodeConfig:      "InvalidArgumentError",
		provider.CodeMismatch:    "InvalidArgumentError",
		provider.CodeCreate:      "SandboxCreationError",
		provider.CodeFile:        "FileOperationError",
		provider.CodeNoSandbox:   "SandboxNotFoundError",
		provider.CodeNoTemplate:  "TemplateNotFoundError",
		provider.CodeNoFile:      "FileNotFoundError",
		provider.CodeNoProvider:  "ProviderNotFoundError",
		provider.CodeMissing:     "NotFoundError",
		provider.CodeConflict:    "ConflictError",
		provider.CodeUnsupported: "UnsupportedError",
		provider.CodeQuota:       "QuotaExceededError",
		provider.CodePermission:  "PermissionDeniedError",
		provider.CodeTimeout:     "CommandTimeoutError",
	}[code], "SandboxError")
}

// Fail sends an error in this API's form.
func Fail(w http.ResponseWriter, err error) {
	status, body := explain(err)
	exchange.Reply(w, status, body)
}
