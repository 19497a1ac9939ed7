// Package headstart has the engine create a sandbox's container while its
// supervisor is still initialising, by repeating the project's last request.
//
// A container that is only created runs and mounts nothing. It is used if
// Compose then arrives at the same request, byte for byte, and removed if not.
// The package speaks the little HTTP that it needs itself, because net/http and
// Docker's client are among the packages that it runs ahead of.
package headstart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	formatKey = "1"
	maxReply  = 1 << 20
)

// Request is a call that creates a container.
type Request struct {
	// Socket is the engine's unix socket.
	Socket     string
	APIVersion string
	Body       []byte
	// Volumes must exist beforehand, or the engine would create them without their labels and options.
	Volumes []string
}

// Attempt is a creation under way.
type Attempt struct {
	file string
	done chan struct{}
	last Request
	id   string
}

// Begin repeats the project's last request, if there is one, for a container of this name.
func Begin(dir state.ProjectDir, name string) *Attempt {
	a := &Attempt{file: dir.LastContainer(), done: make(chan struct{})}
	go func() {
		defer close(a.done)
		var known bool
		if a.last, known = statcache.Load[Request](a.file, formatKey); !known {
			return
		}
		for _, volume := range a.last.Volumes {
			if a.last.call("GET", "/volumes/"+volume, nil) == nil {
				return
			}
		}
		var created struct{ ID string }
		_ = json.Unmarshal(a.last.call("POST", "/containers/create?name="+name, a.last.Body), &created)
		a.id = created.ID
	}()
	return a
}

// Claim returns the container's id if it was made by this very request.
// Otherwise it frees the name, and keeps the request for the next time.
func (a *Attempt) Claim(request Request) (id string, ok bool) {
	<-a.done
	if a.id != "" && request.Socket == a.last.Socket && request.APIVersion == a.last.APIVersion && bytes.Equal(request.Body, a.last.Body) {
		id, a.id = a.id, ""
		return id, true
	}
	a.Discard()
	_ = statcache.Store(a.file, formatKey, nil, request) // a cache that cannot be written only costs time
	return "", false
}

// Discard removes the container, unless it was claimed.
func (a *Attempt) Discard() {
	if <-a.done; a.id != "" {
		a.last.call("DELETE", "/containers/"+a.id+"?force=1&v=1", nil)
		a.id = ""
	}
}

// call returns the body of a successful reply, or nil. With HTTP/1.0, that body is not chunked.
func (r Request) call(method, path string, body []byte) []byte {
	conn, err := net.Dial("unix", r.Socket)
	if err != nil {
		return nil
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprintf(conn, "%s /v%s%s HTTP/1.0\r\nHost: docker\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", method, r.APIVersion, path, len(body), body)
	reply, _ := io.ReadAll(io.LimitReader(conn, maxReply))
	if head, content, _ := bytes.Cut(reply, []byte("\r\n\r\n")); bytes.HasPrefix(head, []byte("HTTP/1.0 2")) {
		return content
	}
	return nil
}
