package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

const host = "127.0.0.1"

// Options say how to serve.
type Options struct {
	// Port is 0 for any free one.
	Port int
	// Token is empty for a new one.
	Token string
	// Provider goes into the Record.
	Provider string
	// IdleTimeout, unless 0, ends the server once it has had no open request for that long.
	IdleTimeout time.Duration
	// Handler is called once the port is bound. It gets only requests with a loopback Host and no Origin, and checks the token itself.
	Handler func(Record) http.Handler
	// Subdomains, if set, gets the requests for names below localhost, from web pages too. Those never reach Handler.
	Subdomains http.Handler
	// Refuse, if set, answers the other requests, in place of a plain 403.
	Refuse func(w http.ResponseWriter, r *http.Request, reason string)
	// Close, if set, runs after the last request, before Stop returns.
	Close func()
}

// Serve serves until ctx ends, a signal asks it to stop, or it is idle.
func (s Server) Serve(ctx context.Context, options Options) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(options.Port)))
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	defer listener.Close()
	if options.Close != nil {
		defer options.Close()
	}

	record := Record{Host: host, Port: listener.Addr().(*net.TCPAddr).Port, Token: cmp.Or(options.Token, NewToken()), PID: os.Getpid(), Provider: options.Provider}
	if err := statefile.WriteJSON(s.RecordFile(), record); err != nil {
		return err
	}
	defer os.Remove(s.RecordFile())

	handler := withSubdomains(localOnly(options.Handler(record), options.Refuse), options.Subdomains)
	if options.IdleTimeout > 0 {
		handler = whenIdle(handler, options.IdleTimeout, stop)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s Server) lock() (*os.File, error) {
	if err := os.MkdirAll(string(s.State), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.lockFile(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	if err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return nil, fmt.Errorf("the %s server is running already; `agentbox %[1]s stop` ends it", s.Kind)
	}
	return nil, fmt.Errorf("cannot lock %s: %w", s.lockFile(), err)
}

// whenIdle calls idle once no request has been open for timeout.
func whenIdle(next http.Handler, timeout time.Duration, idle func()) http.Handler {
	var mutex sync.Mutex
	open, timer := 0, time.AfterFunc(timeout, idle)
	count := func(change int) {
		mutex.Lock()
		defer mutex.Unlock()
		if open += change; open == 0 {
			timer.Reset(timeout)
		} else {
			timer.Stop()
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count(1)
		defer count(-1)
		next.ServeHTTP(w, r)
	})
}
