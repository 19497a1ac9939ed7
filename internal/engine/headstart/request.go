package headstart

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// This file speaks the little HTTP that is needed, because net/http and
// Docker's client are among the packages that a head start runs ahead of.

const (
	maxReply = 1 << 20
	// maxCalls is how many calls are made side by side.
	maxCalls = 4
)

// Request is a call that creates a container.
type Request struct {
	// Socket is the engine's unix socket.
	Socket     string
	APIVersion string
	Body       []byte
	// Volumes must exist beforehand, or the engine would create them without their labels and options.
	Volumes []string
	// HostPaths are the sources of its binds, and its mount points that lie in folders of the host.
	HostPaths []string
}

func (r Request) equal(other Request) bool {
	return r.Socket == other.Socket && r.APIVersion == other.APIVersion && bytes.Equal(r.Body, other.Body) && slices.Equal(r.HostPaths, other.HostPaths)
}

// AttachPath is the call that connects to a container's standard files. Podman watches for detach keys unless they are set to nothing.
func AttachPath(id string, stdin bool) string {
	return fmt.Sprintf("/containers/%s/attach?stream=1&stdin=%t&stdout=1&stderr=1&detachKeys=", id, stdin)
}

func (r Request) send(method, path, rest string) (net.Conn, error) {
	conn, err := net.Dial("unix", r.Socket)
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		fmt.Fprintf(conn, "%s /v%s%s %s", method, r.APIVersion, path, rest) // reading the reply reports a failure
	}
	return conn, err
}

// call returns the body of a successful reply. With HTTP/1.0, that body is not chunked.
func (r Request) call(method, path string, body []byte) ([]byte, error) {
	conn, err := r.send(method, path, fmt.Sprintf("HTTP/1.0\r\nHost: docker\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, err := io.ReadAll(io.LimitReader(conn, maxReply))
	head, content, _ := bytes.Cut(reply, []byte("\r\n\r\n"))
	if err != nil || bytes.HasPrefix(head, []byte("HTTP/1.0 2")) {
		return content, err
	}
	var refusal struct{ Message string }
	_ = json.Unmarshal(content, &refusal)
	return nil, errors.New(cmp.Or(refusal.Message, "the Docker engine gave no answer"))
}

// attach is for a container that has not started, so nothing follows the reply's header.
func (r Request) attach(id string) (net.Conn, error) {
	conn, err := r.send("POST", AttachPath(id, true), "HTTP/1.1\r\nHost: docker\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
	if err != nil {
		return nil, err
	}
	var head []byte
	for chunk := make([]byte, 1<<10); err == nil && len(head) < maxReply && !bytes.Contains(head, []byte("\r\n\r\n")); {
		var n int
		n, err = conn.Read(chunk)
		head = append(head, chunk[:n]...)
	}
	if !bytes.HasPrefix(head, []byte("HTTP/1.1 101")) || !bytes.HasSuffix(head, []byte("\r\n\r\n")) {
		return nil, errors.Join(errors.New("the engine did not attach"), conn.Close())
	}
	return conn, conn.SetDeadline(time.Time{})
}

func (r Request) volumesExist() bool {
	var missing atomic.Bool
	var asking sync.WaitGroup
	for share := range slices.Chunk(r.Volumes, len(r.Volumes)/maxCalls+1) {
		asking.Go(func() {
			for _, volume := range share {
				if _, err := r.call("GET", "/volumes/"+volume, nil); err != nil {
					missing.Store(true)
				}
			}
		})
	}
	asking.Wait()
	return !missing.Load()
}

// remove returns when the container's name is free, also if the engine was removing it already.
func (r Request) remove(id string) {
	if _, err := r.call("DELETE", "/containers/"+id+"?force=1&v=1", nil); err != nil {
		_, _ = r.call("POST", "/containers/"+id+"/wait?condition=removed", nil)
	}
}
