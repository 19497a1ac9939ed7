// Package httpapi is `agentbox engine`: the /v1 API and E2B's protocol on one loopback port. It keeps no state about sandboxes.
package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/background"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/e2b"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/native"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// DefaultIdleTimeout is how long the engine stays with no request open.
const DefaultIdleTimeout = 15 * time.Minute

// Server finds, starts and stops the user's engine.
func Server(st state.Dir) background.Server { return background.Server{State: st, Kind: "engine"} }

// Variables are what E2B's SDKs need to use an engine.
func Variables(engine background.Record) map[string]string {
	return map[string]string{"E2B_API_URL": engine.URL(), "E2B_SANDBOX_URL": engine.URL(), "E2B_API_KEY": e2b.Keys{Token: engine.Token}.APIKey()}
}

// Serve runs the engine until it is stopped or idle. Port 0 means that of the last time, or else any free one.
func Serve(ctx context.Context, host provider.Host, choice providers.Choice, port int, idleTimeout time.Duration) error {
	ctx, shutdown := context.WithCancel(ctx)
	defer shutdown()
	st, streams, board := host.State, host.Streams, providers.NewSwitchboard(host, choice)
	defer board.Close()
	usual, err := board.Open(ctx, providers.Choice{})
	if err != nil {
		return err
	}
	last := loadIdentity(st)
	if port == 0 && isFree(last.Port) {
		port = last.Port
	}
	options := background.Options{Port: port, Token: last.Token, IdleTimeout: idleTimeout, Refuse: refuse, Subdomains: e2b.Ports(st), Provider: usual.ID}
	options.Handler = func(engine background.Record) http.Handler {
		if err := (identity{Token: engine.Token, Port: engine.Port}).store(st); err != nil {
			streams.Notice("the engine's key and port will change at its next start: %v", err)
		}
		streams.Notice("the engine listens on %s; its token is in %s", engine.URL(), Server(st).RecordFile())
		return newHandler(st, exchange.NewPool(board), engine.Token, shutdown)
	}
	return Server(st).Serve(ctx, options)
}

func newHandler(st state.Dir, pool *exchange.Pool, token string, shutdown func()) http.Handler {
	v1 := native.New(pool, shutdown)
	sdk := e2b.New(pool, e2b.Keys{Token: token, Sandboxes: func() []string { return append(supervised.IDs(st), pool.IDs()...) }})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !isNative(r):
			sdk.ServeHTTP(w, r)
		case background.SameToken(background.Bearer(r), token):
			v1.ServeHTTP(w, r)
		default:
			refuse(w, r, "the token is missing or wrong; send the one in engine.json as `Authorization: Bearer TOKEN`")
		}
	})
}

func isNative(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/v1/") }

// refuse answers 401 in the form of the protocol that was asked.
func refuse(w http.ResponseWriter, r *http.Request, reason string) {
	message, next, _ := strings.Cut(reason, "; ")
	err := &provider.Error{Code: provider.CodeAuth, Message: message, Suggestion: next}
	if isNative(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		native.Fail(w, err)
	} else {
		e2b.Fail(w, err)
	}
}
