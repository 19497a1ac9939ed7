// Package e2b speaks the protocol of E2B's SDKs: the REST API for sandboxes, and the calls that they send to envd, the daemon in E2B's own sandboxes.
package e2b

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

type api struct {
	pool     *exchange.Pool
	keys     Keys
	watchers watchers
}

// call is one request.
type call struct {
	*http.Request
	w   http.ResponseWriter
	box provider.Sandbox
}

// user is the account that a call names. It is no proof of anything.
func (c call) user() string {
	if name, _, named := c.BasicAuth(); named {
		return name
	}
	return c.URL.Query().Get("username")
}

// A route returns an error only if it has not answered.
type route func(call) error

// object is a reply's JSON.
type object = map[string]any

// New returns the routes, each of which checks its key, token or signature.
func New(pool *exchange.Pool, keys Keys) http.Handler {
	a, mux := &api{pool: pool, keys: keys}, http.NewServeMux()
	for pattern, serve := range map[string]route{
		"POST /sandboxes":                 a.create,
		"POST /v2/sandboxes":              a.create,
		"GET /sandboxes":                  a.list,
		"GET /v2/sandboxes":               a.list,
		"GET /sandboxes/{id}":             a.onSandbox(a.info),
		"DELETE /sandboxes/{id}":          a.onSandbox(kill),
		"POST /sandboxes/{id}/connect":    a.onSandbox(a.connect),
		"POST /v2/sandboxes/{id}/connect": a.onSandbox(a.connect),
		"POST /sandboxes/{id}/resume":     a.onSandbox(a.connect),
		"POST /sandboxes/{id}/timeout":    a.onSandbox(setTimeout),
		"POST /sandboxes/{id}/pause":      a.onSandbox(pause),
		"GET /sandboxes/{id}/metrics":     a.onSandbox(metrics),
		"/":                               noRoute,
	} {
		mux.HandleFunc(pattern, a.rest(serve))
	}
	for pattern, serve := range map[string]route{
		"GET /health": health,
		"GET /files":  download,
		"POST /files": upload,

		"POST /execute":                    runCode,
		"POST /contexts":                   createContext,
		"GET /contexts":                    listContexts,
		"POST /contexts/{context}/restart": restartContext,
		"DELETE /contexts/{context}":       removeContext,
	} {
		mux.HandleFunc(pattern, a.envd(serve, Fail))
	}
	for method, serve := range map[string]route{
		e2bwire.ProcessService + "List":       unary(listProcesses),
		e2bwire.ProcessService + "SendInput":  unary(sendInput),
		e2bwire.ProcessService + "CloseStdin": unary(closeStdin),
		e2bwire.ProcessService + "SendSignal": unary(sendSignal),
		e2bwire.ProcessService + "Update":     unary(resize),

		e2bwire.FileService + "Stat":             unary(stat),
		e2bwire.FileService + "MakeDir":          unary(makeDir),
		e2bwire.FileService + "Move":             unary(move),
		e2bwire.FileService + "Remove":           unary(remove),
		e2bwire.FileService + "ListDir":          unary(listDir),
		e2bwire.FileService + "CreateWatcher":    unary(a.watchers.create),
		e2bwire.FileService + "GetWatcherEvents": unary(a.watchers.drain),
		e2bwire.FileService + "RemoveWatcher":    unary(a.watchers.remove),
	} {
		mux.HandleFunc("POST "+method, a.envd(serve, failUnary))
	}
	for method, serve := range map[string]route{
		e2bwire.ProcessService + "Start":   streaming(start),
		e2bwire.ProcessService + "Connect": streaming(follow),
		e2bwire.FileService + "WatchDir":   streaming(watchDir),
	} {
		mux.HandleFunc("POST "+method, a.envd(serve, failStream))
	}
	return unlessLooped(mux)
}

// unlessLooped refuses the calls that this engine makes itself, which it would otherwise pass on without end.
func unlessLooped(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, looped := e2bwire.Admit(r)
		if looped {
			Fail(w, provider.Invalid("the engine's provider leads back to the engine itself", "run `agentbox provider default docker` and `agentbox engine stop`, or give that provider another address"))
			return
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	}
}

func (a *api) rest(serve route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := a.keys.checkAPIKey(r)
		if err == nil {
			err = serve(call{Request: r, w: w})
		}
		if err != nil {
			Fail(w, err)
		}
	}
}

func (a *api) onSandbox(serve route) route {
	return func(c call) (err error) {
		if c.box, err = a.pool.Connect(c.Context(), c.PathValue("id")); err != nil {
			return err
		}
		return serve(c)
	}
}

// unreachable is a sandbox that is paused or gone, as a call into it finds it. The SDKs expect a proxy's answer for that.
type unreachable struct{ error }

func intoSandbox(err error) error {
	if provider.Is(err, provider.CodeNoSandbox, provider.CodeConflict, provider.CodeConnection) {
		return unreachable{err}
	}
	return err
}

func (a *api) envd(serve route, fail func(http.ResponseWriter, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := a.keys.sandboxOf(r)
		if err != nil {
			failUnary(w, err) // a status of 401, also for a stream
			return
		}
		box, err := a.pool.Connect(r.Context(), id)
		if err == nil {
			err = serve(call{Request: r, w: w, box: box})
		}
		if err != nil {
			fail(w, intoSandbox(err))
		}
	}
}

func unsupported(what, instead string) error {
	return &provider.Error{Code: provider.CodeUnsupported, Message: "agentbox does not support " + what, Suggestion: instead}
}

func noRoute(c call) error {
	return unsupported(fmt.Sprintf("%s %s", c.Method, c.URL.Path), "docs/http-api.md lists what it does")
}

// classify gives an error's HTTP status, and its code in the Connect protocol.
func classify(err error) (int, e2bwire.Code) {
	switch {
	case errors.As(err, new(unreachable)):
		return http.StatusBadGateway, e2bwire.Unavailable
	case errors.Is(err, errExists):
		return http.StatusConflict, e2bwire.AlreadyExists
	case errors.Is(err, syscall.ENOSPC):
		return http.StatusInsufficientStorage, e2bwire.Internal
	}
	status := exchange.Status(err)
	return status, cmp.Or(map[int]e2bwire.Code{
		http.StatusBadRequest:            e2bwire.InvalidArgument,
		http.StatusRequestEntityTooLarge: e2bwire.InvalidArgument,
		http.StatusUnauthorized:          e2bwire.Unauthenticated,
		http.StatusForbidden:             e2bwire.PermissionDenied,
		http.StatusNotFound:              e2bwire.NotFound,
		http.StatusConflict:              e2bwire.Aborted,
		http.StatusTooManyRequests:       e2bwire.ResourceExhausted,
		http.StatusNotImplemented:        e2bwire.Unimplemented,
		http.StatusGatewayTimeout:        e2bwire.DeadlineExceeded,
	}[status], e2bwire.Internal)
}

// Fail sends an error in the REST API's form. The SDKs look at the code in the body.
func Fail(w http.ResponseWriter, err error) {
	status, _ := classify(err)
	exchange.Reply(w, status, object{"code": status, "message": err.Error()})
}
