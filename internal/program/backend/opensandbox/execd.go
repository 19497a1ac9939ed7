package opensandbox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"
)

// execd is the daemon in a sandbox, by way of the server's proxy.
type execd struct {
	*sdk.ExecdClient
	url    *url.URL
	header http.Header
}

// execd takes from the server's endpoint only the headers. The address is made from the user's own.
func (b *sandbox) execd(ctx context.Context) (*execd, error) {
	if b.paused.Load() {
		if err := b.checkAwake(ctx); err != nil {
			return nil, err
		}
	}
	if found := b.found.Load(); found != nil {
		return found, nil
	}
	endpoint, err := b.server.lifecycle.GetEndpoint(ctx, b.id, sdk.DefaultExecdPort, new(true))
	if err != nil {
		return nil, err
	}
	found := &execd{url: b.server.api.JoinPath("sandboxes", b.id, "proxy", strconv.Itoa(sdk.DefaultExecdPort)), header: http.Header{}}
	for name, value := range endpoint.Headers {
		found.header.Set(name, value)
	}
	if b.server.key != "" { // the proxy does not pass it on
		found.header.Set(keyHeader, b.server.key)
	}
	headers := map[string]string{}
	for name := range found.header {
		headers[name] = found.header.Get(name)
	}
	found.ExecdClient = sdk.NewExecdClient(found.url.String(), "", sdk.WithHTTPClient(b.server.client), sdk.WithTimeout(patience), sdk.WithHeaders(headers))
	b.found.Store(found)
	return found, nil
}

// call uses execd, and explains a failure.
func (b *sandbox) call(ctx context.Context, use func(*execd) error) error {
	daemon, err := b.execd(ctx)
	if err == nil {
		err = use(daemon)
	}
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if known := b.fileError(err); known != nil {
		return known
	}
	if asleep := b.checkAwake(ctx); asleep != nil {
		return asleep
	}
	return b.server.explain(err)
}
