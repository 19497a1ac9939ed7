package browser

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/ports"
)

const (
	// window is how long the user has to log in, and afterglow how long the pages after the callback have.
	window    = 5 * time.Minute
	afterglow = 15 * time.Second
	maxPage   = 4 << 20
	// maxRequests also ends the loop through a port that the sandbox passes back to the host.
	maxRequests = 8
	// inertPage keeps the sandbox's page from running scripts, loading anything or leading anywhere by itself.
	inertPage = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
)

// Relays pass logins' callbacks from the host's loopback into a sandbox.
//
// The sandbox picks the port, so it gets less than a forwarded one would give it: GET requests with no
// header, since a browser sends the cookies of localhost to every port, and no way to steer the browser.
type Relays struct {
	// Connect dials a port on the sandbox's loopback.
	Connect func(ctx context.Context, port uint16) (net.Conn, error)

	mutex sync.Mutex
	open  map[uint16]*relay
}

type relay struct {
	*Relays
	login     Login
	server    *http.Server
	timer     *time.Timer
	inward    http.Transport
	running   chan struct{}
	listeners []net.Listener
	answered  sync.Once
}

// Start listens for a login's callback, in place of an earlier login's on that port.
func (r *Relays) Start(login Login) error {
	port := login.Callback.Port
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if earlier := r.open[port]; earlier != nil {
		earlier.stop()
	}
	listeners, err := ports.ListenUnused(port)
	if err != nil {
		return fmt.Errorf("it returns to port %d, which is not free on the host (%w)", port, err)
	}
	next := &relay{Relays: r, login: login, listeners: listeners, running: make(chan struct{}, maxRequests)}
	next.inward.DisableKeepAlives = true
	next.inward.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return r.Connect(ctx, port) }
	next.server = &http.Server{Handler: next, ReadHeaderTimeout: time.Minute}
	next.timer = time.AfterFunc(window, next.expire)
	if r.open == nil {
		r.open = map[uint16]*relay{}
	}
	r.open[port] = next
	for _, listener := range listeners {
		go func() { _ = next.server.Serve(listener) }()
	}
	return nil
}

// Close frees every port.
func (r *Relays) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, open := range r.open {
		open.stop()
	}
}

func (r *relay) expire() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.open[r.login.Callback.Port] == r {
		r.stop()
	}
}

// stop lets a page that is on its way arrive: an agent may exit as soon as it has sent its last.
func (r *relay) stop() {
	delete(r.open, r.login.Callback.Port)
	r.timer.Stop()
	for _, listener := range r.listeners {
		_ = listener.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	_ = r.server.Shutdown(ctx)
	_ = r.server.Close()
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Security-Policy", inertPage)
	w.Header().Set("Cache-Control", "no-store")
	page := &url.URL{Scheme: "http", Host: request.Host, Path: request.URL.Path, RawQuery: request.URL.RawQuery}
	if request.Method != http.MethodGet || !isLoopback(page.Hostname()) {
		http.Error(w, "agentbox: this port only takes a login's callback", http.StatusForbidden)
		return
	}
	select {
	case r.running <- struct{}{}:
		defer func() { <-r.running }()
	default:
		http.Error(w, "agentbox: too many requests at once", http.StatusTooManyRequests)
		return
	}
	response, err := r.inward.RoundTrip((&http.Request{URL: page, Header: http.Header{}}).WithContext(request.Context()))
	if err != nil {
		http.Error(w, "agentbox: the agent no longer waits for this login; start it again", http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	if page.Path == r.login.Callback.Path {
		r.answered.Do(func() { r.timer.Reset(afterglow) })
	}
	r.answer(w, page, response)
}

func (r *relay) answer(w http.ResponseWriter, page *url.URL, response *http.Response) {
	if location := response.Header.Get("Location"); location != "" {
		onward, err := page.Parse(location)
		if err != nil || !r.mayLeadTo(onward) {
			http.Error(w, "The agent has your answer, and you can return to the terminal.\n\nIt wanted to send you on to "+location, http.StatusOK)
			return
		}
		w.Header().Set("Location", onward.String())
	}
	kind := "text/plain; charset=utf-8"
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		kind = "text/html; charset=utf-8"
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(max(response.StatusCode, http.StatusOK))
	_, _ = io.CopyN(w, response.Body, maxPage)
}

// mayLeadTo allows the relay's own pages, and what the sandbox could have opened with no new callback.
func (r *relay) mayLeadTo(onward *url.URL) bool {
	if own, err := parseCallback((&url.URL{Scheme: onward.Scheme, User: onward.User, Host: onward.Host}).String()); err == nil {
		return own.Port == r.login.Callback.Port
	}
	next, err := Vet(onward.String(), r.login.hosts)
	return err == nil && next.Callback.Port == 0
}
