package kubernetes

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
)

const maxSaid = 4 << 10

// command is run through the API's exec, whose output no node logs. It must read before it
// prints: client-go drops what comes before it is ready, and sends input only after that.
type command struct {
	pod, container string
	argv           []string
}

// run uses a WebSocket, or SPDY where that is refused, as kubectl does.
func (c *cluster) run(ctx context.Context, job command, stdin io.Reader, stdout, stderr io.Writer) error {
	address := c.core.RESTClient().Post().Namespace(c.namespace).Resource("pods").Name(job.pod).SubResource("exec").VersionedParams(
		&corev1.PodExecOptions{Container: job.container, Command: job.argv, Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return err
	}
	socket, socketErr := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, address.String())
	older, olderErr := remotecommand.NewSPDYExecutorRejectRedirects(transport, upgrader, http.MethodPost, address)
	if err := errors.Join(socketErr, olderErr); err != nil {
		return err
	}
	either, err := remotecommand.NewFallbackExecutor(socket, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	return either.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: stderr})
}

// connect returns the standard input and output of a command, which outlives ctx.
func (c *cluster) connect(ctx context.Context, job command) (net.Conn, error) {
	ours, theirs := net.Pipe()
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	conn := &channel{Conn: ours, stop: stop}
	connected, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		defer theirs.Close()
		err := c.run(running, job, firstRead{theirs, sync.OnceFunc(func() { close(connected) })}, theirs, &conn.stderr)
		if err != nil && running.Err() == nil {
			_, _ = io.WriteString(&conn.stderr, " "+err.Error())
		}
		ended <- err
	}()
	select {
	case <-connected:
		return conn, nil
	case err := <-ended:
		return conn, c.explain("run the guest in the pod", err)
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), conn.Close())
	}
}

// firstRead tells when the API has accepted a command, since only then is its input read.
type firstRead struct {
	io.Reader
	notify func()
}

func (f firstRead) Read(buffer []byte) (int, error) {
	f.notify()
	return f.Reader.Read(buffer)
}

type channel struct {
	net.Conn
	stop   context.CancelFunc
	stderr head
}

func (c *channel) Close() error {
	c.stop()
	return c.Conn.Close()
}

// Diagnostics says why the command ended.
func (c *channel) Diagnostics() string { return c.stderr.String() }

// head keeps the start of an output. A cancelled command may still write to it while it is read.
type head struct {
	mutex sync.Mutex
	data  []byte
}

func (h *head) Write(data []byte) (int, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.data = append(h.data, data[:min(len(data), maxSaid-len(h.data))]...)
	return len(data), nil
}

func (h *head) String() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return strings.TrimSpace(string(h.data))
}
