package e2b

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/agentbox-cli/agentbox/internal/program/backend/envd"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	callTimeout = time.Minute
	// createTimeout leaves a server the time to fetch or build an image.
	createTimeout = 10 * time.Minute
	retries       = 3
	// maxRetryAfter is the longest wait that a server may ask for. Past it, the user is told at once.
	maxRetryAfter = 20 * time.Second
)

// call is one request to the REST API.
type call struct {
	method string
	// routes are tried in turn, until the server knows one.
	routes []string
	// id replaces {id} in them.
	id      string
	message any
	reply   any
	// creates means that a second request could make a second sandbox.
	creates bool
}

// do returns the reply's headers.
func (p *service) do(ctx context.Context, c call) (header http.Header, err error) {
	timeout := callTimeout
	if c.creates {
		timeout = createTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, envd.ErrSilent)
	defer cancel()
	var refusal envd.Refusal
	for _, route := range c.routes {
		reply, err := p.send(ctx, c, strings.Replace(route, "{id}", c.id, 1))
		if err != nil {
			return nil, p.unreachable(ctx, err)
		}
		defer reply.Body.Close()
		if reply.StatusCode < http.StatusMultipleChoices {
			return reply.Header, p.read(ctx, reply, c.reply)
		}
		if refusal = envd.ReadRefusal(reply); !lacksRoute(refusal) {
			break
		}
	}
	return nil, p.refused(c, refusal)
}

func (p *service) read(ctx context.Context, reply *http.Response, value any) error {
	if err := envd.ReadJSON(reply.Body, value); err != nil {
		return p.unreachable(ctx, err)
	}
	return nil
}

func (p *service) send(ctx context.Context, c call, route string) (*http.Response, error) {
	var body any
	if c.message != nil {
		body, _ = json.Marshal(c.message) // only plain data
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, c.method, strings.TrimRight(p.api, "/")+route, body)
	if err != nil {
		return nil, err
	}
	if c.message != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if p.key != "" {
		request.Header.Set(e2bwire.HeaderAPIKey, p.key)
	}
	e2bwire.Sign(request.Request)
	client := retryablehttp.Client{
		HTTPClient: p.toAPI, RetryMax: retries, RetryWaitMin: 100 * time.Millisecond, RetryWaitMax: time.Second,
		CheckRetry: c.mayRetry, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return client.Do(request)
}

// mayRetry repeats a creation only if the server cannot have acted on it.
func (c call) mayRetry(ctx context.Context, reply *http.Response, err error) (bool, error) {
	if err != nil {
		var failed *net.OpError
		worthwhile, _ := retryablehttp.DefaultRetryPolicy(ctx, nil, err)
		return worthwhile && (!c.creates || errors.As(err, &failed) && failed.Op == "dial"), nil
	}
	soon := retryablehttp.DefaultBackoff(0, 0, 0, reply) <= maxRetryAfter
	switch reply.StatusCode {
	case http.StatusTooManyRequests: // without the header, it is a quota that waiting does not help
		return soon && reply.Header.Get("Retry-After") != "", nil
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		return soon && !c.creates, nil
	}
	return false, nil
}

func mentions(refusal envd.Refusal, words string) bool {
	return strings.Contains(strings.ToLower(refusal.Message), words)
}

// lacksRoute reports whether an older route is worth a try. Servers also say 404 of a sandbox and of a template.
func lacksRoute(refusal envd.Refusal) bool {
	switch refusal.Status {
	case http.StatusNotFound:
		return !mentions(refusal, "template")
	case http.StatusBadRequest: // E2B's check of requests against its specification
		return mentions(refusal, "no matching operation") || mentions(refusal, "method not allowed")
	}
	return refusal.Status == http.StatusMethodNotAllowed || refusal.Status == http.StatusNotImplemented
}

func (p *service) checkOptions() string {
	return fmt.Sprintf("check the options that `agentbox provider info %s` lists", p.id)
}

func (p *service) unreachable(ctx context.Context, err error) error {
	code := provider.CodeConnection
	if errors.Is(context.Cause(ctx), envd.ErrSilent) {
		code, err = provider.CodeNoAnswer, envd.ErrSilent
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return &provider.Error{Code: code, Message: fmt.Sprintf("cannot use %s at %s: %s", p.id, p.api, envd.Reason(err)), Suggestion: p.checkOptions(), Cause: err}
}

func (p *service) refused(c call, refusal envd.Refusal) error {
	// agentbox's own engine ends a message with the next step.
	said, next, _ := strings.Cut(refusal.Message, "; ")
	code, suggestion := provider.CodeProvider, "try again later"
	switch status := refusal.Status; {
	case c.id != "" && (status == http.StatusNotFound || status == http.StatusBadRequest && mentions(refusal, "invalid sandbox id")):
		return provider.NoSandbox(c.id)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		code, suggestion = provider.CodeAuth, "check the option "+optionKey+" of provider "+p.id
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		code, suggestion = provider.CodeQuota, "kill some sandboxes, or try again later"
	case c.creates && status < http.StatusInternalServerError && mentions(refusal, "template") && (status == http.StatusNotFound || mentions(refusal, "not found")):
		code, suggestion = provider.CodeNoTemplate, "give --template one that "+p.id+" has"
	case status == http.StatusConflict:
		code, suggestion = provider.CodeConflict, "see `agentbox sandbox info`"
	case status == http.StatusNotImplemented:
		code, suggestion = provider.CodeUnsupported, "use another provider"
	case status < http.StatusInternalServerError:
		code, suggestion = provider.CodeConfig, p.checkOptions()
	case c.creates:
		code, suggestion = provider.CodeCreate, "see whether `agentbox sandbox list` has it, and try again"
	}
	if next != "" {
		suggestion = next
	}
	return &provider.Error{Code: code, Message: fmt.Sprintf("%s at %s answered: %s", p.id, p.api, said), Suggestion: suggestion}
}
