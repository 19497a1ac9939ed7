package envd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// This file is what the calls to envd share with those to the REST API.

const (
	// maxReply is enough for a list of about 200,000 files.
	maxReply = 64 << 20
)

// ErrSilent is the cause with which to end a call that gets no answer.
var ErrSilent = errors.New("it does not answer")

// DialTimeout bounds the making of a connection.
const DialTimeout = 15 * time.Second

// Dial makes a connection.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// NewHTTP returns a client that follows no redirect, since its requests carry credentials. dial, if set, also replaces the user's proxy.
func NewHTTP(dial Dial) *http.Client {
	transport := &http.Transport{DialContext: dial, ForceAttemptHTTP2: true, TLSHandshakeTimeout: DialTimeout, MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second}
	if dial == nil {
		transport.DialContext, transport.Proxy = (&net.Dialer{Timeout: DialTimeout}).DialContext, http.ProxyFromEnvironment
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// ReadJSON reads a whole reply. value may be nil.
func ReadJSON(body io.Reader, value any) error {
	data, err := io.ReadAll(io.LimitReader(body, maxReply+1))
	switch {
	case len(data) > maxReply:
		return fmt.Errorf("its reply is longer than the limit of %d MiB", maxReply>>20)
	case err != nil || value == nil:
		return err
	}
	return parse(data, value)
}

func parse(data []byte, value any) error {
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("its reply is not the JSON that was expected (%w)", err)
	}
	return nil
}

// Refusal is a reply that is no success.
type Refusal struct {
	Status int
	// Code is set if the reply is a failure of Connect.
	Code e2bwire.Code
	// Message is fit to print.
	Message string
}

// ReadRefusal takes the forms of the REST API and of Connect, and a proxy's plain text.
func ReadRefusal(reply *http.Response) Refusal {
	data, _ := io.ReadAll(io.LimitReader(reply.Body, 64<<10)) // the status is enough
	var body struct {
		Code    any
		Message string
	}
	if json.Unmarshal(data, &body) != nil && !strings.Contains(reply.Header.Get("Content-Type"), "html") {
		body.Message = string(data)
	}
	if reply.StatusCode < http.StatusBadRequest {
		body.Message = "a redirect, which is not followed"
	}
	code, _ := body.Code.(string)
	message := provider.Secrets{reply.Request.Header.Get(e2bwire.HeaderAPIKey), reply.Request.Header.Get(e2bwire.HeaderAccessToken)}.Quote(body.Message)
	return Refusal{Status: reply.StatusCode, Code: e2bwire.Code(code), Message: cmp.Or(message, fmt.Sprint("HTTP status ", reply.StatusCode))}
}

// Reason is why a request failed, without its URL.
func Reason(err error) string {
	if failed := new(url.Error); errors.As(err, &failed) {
		err = failed.Err
	}
	return provider.Secrets{}.Quote(err.Error())
}
