// Package mcpserver offers a provider's sandboxes as the tools of the Model Context Protocol.
package mcpserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentbox-cli/agentbox/internal/program/background"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/version"
)

const (
	// Path is where the server answers over HTTP.
	Path = "/mcp"

	maxMessage   = 8 << 20
	instructions = "These tools work in throwaway Linux sandboxes, which hold none of the user's files and may be limited to allowed hosts, such as package registries. " +
		"Leave sandbox_id out to use the default sandbox, which starts on first need."
)

// Sandboxes is what the tools need of a provider.
type Sandboxes interface {
	Create(context.Context, provider.CreateRequest) (provider.Sandbox, error)
	Connect(ctx context.Context, id string) (provider.Sandbox, error)
}

// Server keeps the sandboxes of each client apart.
type Server struct {
	mcp      *mcp.Server
	provider Sandboxes
	defaults provider.CreateRequest
	// life ends with the server, and cancels the calls in progress.
	life context.Context
	end  context.CancelFunc

	mutex   sync.Mutex
	clients map[*mcp.ServerSession]*client
}

// New returns a server whose sandboxes have the template and the timeout of defaults, unless a call gives others.
func New(ctx context.Context, p Sandboxes, defaults provider.CreateRequest) *Server {
	s := &Server{provider: p, defaults: defaults, clients: map[*mcp.ServerSession]*client{}}
	s.life, s.end = context.WithCancel(ctx)
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "agentbox", Version: version.Release()}, &mcp.ServerOptions{
		Instructions: instructions,
		// The SDK's default also claims logging, and a list of tools that changes.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	s.addTools()
	return s
}

// ServeStdio serves one client until it closes in, or the server ends.
func (s *Server) ServeStdio(in io.ReadCloser, out io.WriteCloser) error {
	err := s.mcp.Run(s.life, &mcp.IOTransport{Reader: in, Writer: out, MaxLineLength: maxMessage})
	if s.life.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Handler serves the clients that have the bearer token.
func (s *Server) Handler(token string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle(Path, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp },
		&mcp.StreamableHTTPOptions{SessionTimeout: provider.MaxTimeout, MaxRequestBodyBytes: maxMessage}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !background.SameToken(background.Bearer(r), token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the bearer token is missing or wrong; `agentbox mcp status` says where it is", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// Close kills the sandboxes that the server created.
func (s *Server) Close() {
	s.end()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var all sync.WaitGroup
	for _, c := range s.clients {
		all.Go(c.close)
	}
	all.Wait()
}

func (s *Server) clientOf(session *mcp.ServerSession) *client {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if c := s.clients[session]; c != nil {
		return c
	}
	c := &client{provider: s.provider, defaults: s.defaults, leases: map[string]*lease{}}
	s.clients[session] = c
	go func() {
		_ = session.Wait() // however it ends
		c.close()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.clients, session)
	}()
	return c
}
