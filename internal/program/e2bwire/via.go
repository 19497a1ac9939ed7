package e2bwire

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// headerVia is our own addition. It lists the agentbox processes that a request has passed,
// since an engine is a server of this protocol and may be a client of it too.
const headerVia = "Agentbox-Via"

var thisProcess = sync.OnceValue(rand.Text)

type viaKey struct{}

// Sign adds this process to those that the request's context has passed.
func Sign(r *http.Request) {
	earlier, _ := r.Context().Value(viaKey{}).(string)
	r.Header.Set(headerVia, strings.TrimSpace(earlier+" "+thisProcess()))
}

// Admit returns the context in which to serve a request, and whether that came from this very process.
func Admit(r *http.Request) (_ context.Context, looped bool) {
	via := r.Header.Get(headerVia)
	return context.WithValue(r.Context(), viaKey{}, via), slices.Contains(strings.Fields(via), thisProcess())
}
