package e2b

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// portDomain is what the SDKs' getHost puts after PORT-ID. Browsers and curl take every name below localhost for this machine.
func portDomain(r *http.Request) string { return "localhost:" + (&url.URL{Host: r.Host}).Port() }

// Ports passes each request for a name from getHost to the server in the sandbox.
// As in E2B, the sandbox's random id is all that it needs. So it serves only those with a supervisor here, and never uses a provider's key.
func Ports(st state.Dir) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		label, _, _ := strings.Cut(r.Host, ".")
		number, id, _ := strings.Cut(label, "-")
		target, err := portURL(r.Context(), st, id, number)
		if err != nil {
			Fail(w, intoSandbox(err))
			return
		}
		proxy := httputil.ReverseProxy{
			Rewrite: func(request *httputil.ProxyRequest) {
				request.SetURL(target)
				request.SetXForwarded()
				request.Out.Host = r.Host // a dev server compares it with Origin
			},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
				Fail(w, unreachable{&provider.Error{Message: "nothing answers on port " + number + " of sandbox " + id, Suggestion: "start the server first"}})
			},
		}
		proxy.ServeHTTP(w, r)
	}
}

func portURL(ctx context.Context, st state.Dir, id, number string) (*url.URL, error) {
	port, err := strconv.ParseUint(number, 10, 16)
	if err != nil || port == 0 {
		return nil, provider.Invalid("this name has no port", "use PORT-ID.localhost")
	}
	box, err := supervised.Dial(st, id)
	if box == nil {
		return nil, cmp.Or(err, error(provider.NoSandbox(id)))
	}
	defer box.Close()
	address, err := box.PortURL(ctx, uint16(port))
	if err != nil {
		return nil, err
	}
	return url.Parse(address)
}
