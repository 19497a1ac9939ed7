// Package envd is a client of envd, the daemon that runs processes and serves files in E2B's sandboxes and those like them.
package envd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
)

// The versions of envd that brought what this client would like to use.
const (
	sinceRecursiveWatch = "0.1.4"
	sinceNoStdin        = "0.3.0"
	sinceDefaultUser    = "0.4.0"
	sinceCloseStdin     = "0.5.2"
)

// callTimeout bounds a call that waits for nothing but envd.
const callTimeout = time.Minute

// Options say where envd is. Only URL is required.
type Options struct {
	URL string
	// Token is the sandbox's access token, never an API key.
	Token string
	// SandboxID routes the calls where sandboxes share one address.
	SandboxID string
	// Version is envd's. One that is unknown counts as the newest.
	Version string
	// User is the account of the calls that name none.
	User string
	// HTTP defaults to a client of NewHTTP.
	HTTP *http.Client
	// Diagnose says why the sandbox does not answer, or returns nil if it should.
	Diagnose func(context.Context) error
}

// Client implements provider.Processes and provider.Files.
type Client struct {
	options Options
	// inlets has the inlet of each process that this client has started and still follows, by its pid.
	inlets sync.Map
}

// New connects on first need.
func New(options Options) *Client {
	options.URL = strings.TrimRight(options.URL, "/")
	if options.HTTP == nil {
		options.HTTP = NewHTTP(nil)
	}
	c := &Client{options: options}
	if c.olderThan(sinceDefaultUser) {
		c.options.User = cmp.Or(options.User, "user")
	}
	return c
}

// Close releases the idle connections.
func (c *Client) Close() error {
	c.options.HTTP.CloseIdleConnections()
	return nil
}

func (c *Client) olderThan(version string) bool {
	has, err := semver.NewVersion(c.options.Version)
	return err == nil && has.LessThan(semver.MustParse(version))
}

// request is one HTTP request to envd.
type request struct {
	method, path, user, contentType string
	body                            io.Reader
	// timeout, unless 0, is when envd ends the call and the process that it started.
	timeout time.Duration
}

// send returns the body of a successful reply.
func (c *Client) send(ctx context.Context, r request) (io.ReadCloser, error) {
	sent, err := http.NewRequestWithContext(ctx, r.method, c.options.URL+r.path, r.body)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	for name, value := range map[string]string{
		"Content-Type": r.contentType, "Connect-Protocol-Version": "1", "Keepalive-Ping-Interval": "50",
		e2bwire.HeaderAccessToken: c.options.Token, e2bwire.HeaderSandboxID: c.options.SandboxID, e2bwire.HeaderSandboxPort: strconv.Itoa(e2bwire.EnvdPort),
	} {
		if value != "" {
			sent.Header.Set(name, value)
		}
	}
	if user := cmp.Or(r.user, c.options.User); user != "" {
		sent.SetBasicAuth(user, "")
	}
	if r.timeout > 0 {
		sent.Header.Set(e2bwire.HeaderTimeout, strconv.FormatInt(max(1, r.timeout.Milliseconds()), 10))
	}
	e2bwire.Sign(sent)
	reply, err := c.options.HTTP.Do(sent)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if reply.StatusCode >= http.StatusMultipleChoices {
		defer reply.Body.Close()
		return nil, c.refused(ctx, r.path, ReadRefusal(reply))
	}
	return reply.Body, nil
}

// call makes a unary call. reply may be nil.
func (c *Client) call(ctx context.Context, path, user string, message, reply any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, ErrSilent)
	defer cancel()
	return c.callPatiently(ctx, path, user, message, reply)
}

func (c *Client) callPatiently(ctx context.Context, path, user string, message, reply any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	body, err := c.send(ctx, request{method: http.MethodPost, path: path, user: user, contentType: "application/json", body: bytes.NewReader(data)})
	if err != nil {
		return err
	}
	defer body.Close()
	if err := ReadJSON(body, reply); err != nil {
		return c.unreachable(ctx, err)
	}
	return nil
}
