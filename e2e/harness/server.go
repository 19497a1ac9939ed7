package harness

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Server is an HTTP server on the host's loopback.
type Server struct {
	*httptest.Server
	Port int
}

// Serve starts a server that lasts for the test.
func Serve(t testing.TB, handler http.HandlerFunc) Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return Server{Server: server, Port: server.Listener.Addr().(*net.TCPAddr).Port}
}
