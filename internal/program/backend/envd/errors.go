package envd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// unreachable explains a call that got no whole answer.
func (c *Client) unreachable(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), ErrSilent) {
		ctx, err = context.WithoutCancel(ctx), ErrSilent
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if known := c.diagnose(ctx); known != nil {
		return known
	}
	return &provider.Error{
		Code: provider.CodeConnection, Message: fmt.Sprintf("no answer from the sandbox at %s: %s", c.options.URL, Reason(err)),
		Suggestion: "check that it still runs, and the provider's options", Cause: err,
	}
}

func (c *Client) diagnose(ctx context.Context) error {
	if c.options.Diagnose == nil {
		return nil
	}
	return c.options.Diagnose(ctx)
}

// refused gives a refusal the code and the cause that callers of the seam look for.
func (c *Client) refused(ctx context.Context, path string, refusal Refusal) error {
	isProcess, isFile := strings.HasPrefix(path, e2bwire.ProcessService), strings.HasPrefix(path, filesPath+"?")
	says := func(text string) bool { return strings.Contains(refusal.Message, text) }
	var cause error
	switch code, status := refusal.Code, refusal.Status; {
	case code == e2bwire.Unavailable, status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout && code != e2bwire.DeadlineExceeded:
		return c.unreachable(ctx, errors.New(refusal.Message))
	case code == e2bwire.Unauthenticated, status == http.StatusUnauthorized:
		return &provider.Error{Code: provider.CodeAuth, Message: "the sandbox refused the call: " + refusal.Message, Suggestion: "check the user's name"}
	case code == e2bwire.Unimplemented, code == "" && status == http.StatusNotFound && !isFile:
		if known := c.diagnose(ctx); known != nil { // a proxy's answer for a sandbox that is gone
			return known
		}
		return tooOld("the call " + path)
	case code == e2bwire.DeadlineExceeded:
		cause = context.DeadlineExceeded
	case code == e2bwire.NotFound && isProcess:
		cause = wire.ErrNoProcess
	case code == e2bwire.NotFound, status == http.StatusNotFound:
		cause = fs.ErrNotExist
	case code == e2bwire.AlreadyExists:
		cause = fs.ErrExist
	case code == e2bwire.PermissionDenied, status == http.StatusForbidden:
		cause = fs.ErrPermission
	case status == http.StatusInsufficientStorage:
		cause = syscall.ENOSPC
	case says("is a directory"):
		cause = syscall.EISDIR
	case says("not a directory"):
		cause = syscall.ENOTDIR
	case isProcess:
		return provider.WithCode(provider.CodeExec, errors.New(refusal.Message))
	default:
		return provider.WithCode(provider.CodeFile, errors.New(refusal.Message))
	}
	return provider.Classify(failure{refusal.Message, cause})
}

// failure is envd's own words for a known cause.
type failure struct {
	message string
	cause   error
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.cause }

func tooOld(what string) error {
	return &provider.Error{Code: provider.CodeUnsupported, Message: "the sandbox's envd does not support " + what, Suggestion: "build its template again, with a newer envd"}
}
