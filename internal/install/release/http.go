package release

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	maxPageSize     = 32 << 20
	maxDownloadSize = 2 << 30
	maxRedirects    = 10
	retries         = 3
	// stallTimeout ends a transfer that has stopped. A slow one may take as long as it needs.
	stallTimeout = 30 * time.Second
	gitHubAPI    = "api.github.com"
)

// finalError is a failure that another try would only repeat.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// get requests an address and calls read with a successful response. It starts again, read
// included, when the server or the connection fails.
func (c Client) get(ctx context.Context, address string, read func(*http.Response) error) error {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	// Otherwise Go would unzip a .tar.gz that is served with Content-Encoding, and spoil its checksum.
	request.Header.Set("Accept-Encoding", "identity")
	if token := cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN")); token != "" && request.URL.Host == gitHubAPI && request.URL.Scheme == "https" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.knownETag != "" {
		request.Header.Set("If-None-Match", c.knownETag)
	}
	request.SetResponseHandler(func(response *http.Response) error {
		if err := refusal(response); err != nil {
			return finalError{err}
		}
		response.Body = stallWatch{response.Body}
		return read(response)
	})
	response, err := c.retrying().Do(request)
	if response != nil {
		defer response.Body.Close()
		err = cmp.Or(refusal(response), err)
	}
	var unreachable *url.Error
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &unreachable) && !errors.As(err, &finalError{}):
		return fmt.Errorf("cannot reach %s: %w; check your connection, and HTTPS_PROXY if you need a proxy", request.URL.Host, unreachable.Err)
	}
	return fmt.Errorf("%s: %w", request.URL.Redacted(), err)
}

func (c Client) retrying() *retryablehttp.Client {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.RetryWaitMin, client.RetryWaitMax, client.RetryMax = 250*time.Millisecond, 4*time.Second, retries
	if c.Impatient {
		client.RetryMax = 0
	}
	client.Backoff = func(low, high time.Duration, attempt int, response *http.Response) time.Duration {
		return min(high, retryablehttp.DefaultBackoff(low, high, attempt, response))
	}
	client.CheckRetry = func(ctx context.Context, response *http.Response, err error) (bool, error) {
		if errors.As(err, &finalError{}) || (response != nil && rateLimited(response)) {
			return false, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
	client.HTTPClient.CheckRedirect = checkRedirect
	if c.Transport != nil {
		client.HTTPClient.Transport = c.Transport
	} else if transport, ok := client.HTTPClient.Transport.(*http.Transport); ok {
		transport.ResponseHeaderTimeout, transport.DisableKeepAlives = stallTimeout, true
	}
	return client
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case strings.HasSuffix(via[0].URL.Path, "/latest") && (strings.Contains(next.URL.Path, tagFolder) || strings.HasSuffix(next.URL.Path, "/releases")):
		return http.ErrUseLastResponse // the address is the answer
	case via[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return finalError{errors.New("it redirects away from HTTPS")}
	case len(via) >= maxRedirects:
		return finalError{errors.New("it redirects without end")}
	}
	return nil
}

func rateLimited(response *http.Response) bool {
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusForbidden &&
		(response.Header.Get("X-Ratelimit-Remaining") == "0" || response.Header.Get("Retry-After") != "")
}

// refusal explains a response that is not a success.
func refusal(response *http.Response) error {
	fromAPI := response.Request.URL.Host == gitHubAPI
	switch code := response.StatusCode; {
	case code < http.StatusBadRequest:
		return nil
	case code == http.StatusNotFound:
		return ErrNotPublished
	case rateLimited(response) && fromAPI && response.Request.Header.Get("Authorization") == "":
		return fmt.Errorf("GitHub's rate limit is used up; set GITHUB_TOKEN (`gh auth token` prints one), or try again %s", limitEnd(response.Header))
	case rateLimited(response):
		return fmt.Errorf("the server's rate limit is used up; try again %s", limitEnd(response.Header))
	case code == http.StatusForbidden:
		// A storage bucket says this of a file that it lacks.
		return fmt.Errorf("the server answered %s; check the version, and whether a proxy blocks that host", response.Status)
	case code == http.StatusUnauthorized && fromAPI:
		return errors.New("GitHub refused the token in GITHUB_TOKEN or GH_TOKEN; renew it or unset it")
	}
	return fmt.Errorf("the server answered %s; try again later", response.Status)
}

func limitEnd(header http.Header) string {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return "in " + (time.Duration(seconds) * time.Second).String()
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil {
		return "after " + time.Unix(reset, 0).Format("15:04")
	}
	return "in a few minutes"
}

// page returns a small document.
func (c Client) page(ctx context.Context, address string) ([]byte, error) {
	var page bytes.Buffer
	err := c.get(ctx, address, func(response *http.Response) error {
		page.Reset()
		return copyBody(&page, response, maxPageSize)
	})
	return page.Bytes(), err
}

func copyBody(to io.Writer, response *http.Response, limit int64) error {
	size := response.ContentLength
	if size <= limit {
		var err error
		if size, err = io.Copy(to, io.LimitReader(response.Body, limit+1)); errors.As(err, new(*os.PathError)) {
			return finalError{err}
		} else if err != nil {
			return fmt.Errorf("the transfer broke off (%w); try again", err)
		}
	}
	if size > limit {
		return finalError{fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)}
	}
	return nil
}

// stallWatch closes a body that yields nothing for stallTimeout.
type stallWatch struct {
	io.ReadCloser
}

func (s stallWatch) Read(p []byte) (int, error) {
	timer := time.AfterFunc(stallTimeout, func() { s.Close() })
	n, err := s.ReadCloser.Read(p)
	if !timer.Stop() {
		return n, fmt.Errorf("no data for %s", stallTimeout)
	}
	return n, err
}
