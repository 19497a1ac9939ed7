package opensandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const (
	keyHeader = "OPEN-SANDBOX-API-KEY"

	patience = time.Minute
	// slowPatience allows for pulling an image, or for saving one at a pause.
	slowPatience = 10 * time.Minute

	maxAnswer = 32 << 20
)

// server implements provider.Provider. Every request goes to the one address that the user gave.
type server struct {
	// api ends in the version.
	api        *url.URL
	key, image string
	secrets    provider.Secrets
	transport  *http.Transport
	client     *http.Client
	lifecycle  *sdk.LifecycleClient
}

func open(_ context.Context, host provider.Host) (provider.Provider, error) {
	api, err := address(host.Options["domain"], host.Options["protocol"])
	if err != nil {
		return nil, err
	}
	s := &server{api: api, key: host.Options["api_key"], image: host.Options["image"], transport: sdk.DefaultTransport()}
	s.secrets = provider.SecretsOf(Definition().Fields, host.Options)
	s.transport.ResponseHeaderTimeout = slowPatience
	s.client = &http.Client{Transport: s, CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("it answers with a redirect, which the key must not follow")
	}}
	s.lifecycle = s.lifecycleWithin(patience)
	return s, nil
}

func address(domain, protocol string) (*url.URL, error) {
	whole := strings.Contains(domain, "://")
	if !whole {
		domain = "https://" + domain
	}
	api, err := url.Parse(domain)
	if err != nil || api.Hostname() == "" || api.Scheme != "http" && api.Scheme != "https" || api.User != nil || api.RawQuery+api.Fragment != "" {
		return nil, provider.Invalid("the option domain of opensandbox is no address", "give HOST:PORT, or a URL with no password or query")
	}
	ip, _ := netip.ParseAddr(api.Hostname())
	if !whole && (protocol == "http" || protocol == "" && (api.Hostname() == "localhost" || ip.IsLoopback())) {
		api.Scheme = "http"
	}
	api.Path, api.RawPath = strings.TrimSuffix(strings.TrimRight(api.Path, "/"), "/"+sdk.APIVersion)+"/"+sdk.APIVersion, ""
	return api, nil
}

func (s *server) lifecycleWithin(timeout time.Duration) *sdk.LifecycleClient {
	return sdk.NewLifecycleClientWithCache(s.api.String(), s.key, nil, sdk.WithHTTPClient(s.client), sdk.WithTimeout(timeout))
}

// RoundTrip bounds the answers that the SDK reads whole, and keeps it from telling this machine's address.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("OPEN-SANDBOX-CLIENT-IP")
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	isFile := response.StatusCode == http.StatusOK && strings.HasSuffix(request.URL.Path, "/files/download")
	if !isFile && response.StatusCode != http.StatusSwitchingProtocols {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, nil
}

func (s *server) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// explain gives an error of the SDK a code and a next step. Others stay as they are.
func (s *server) explain(err error) error {
	var refusal *sdk.APIError
	var lost *url.Error
	switch {
	case err == nil || errors.Is(err, context.Canceled) || errors.As(err, new(*provider.Error)):
		return err
	case errors.As(err, &lost):
		return &provider.Error{
			Code: provider.CodeConnection, Message: fmt.Sprintf("cannot reach the OpenSandbox server at %s: %s", s.api.Host, s.secrets.Quote(lost.Err.Error())),
			Suggestion: "check that it runs, and the options domain and protocol",
		}
	case !errors.As(err, &refusal):
		return s.odd(s.secrets.Quote(err.Error()))
	}
	code, next := provider.CodeProvider, "see the server's log"
	switch status := refusal.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		code, next = provider.CodeAuth, "set OPEN_SANDBOX_API_KEY to the server's key"
	case status == http.StatusTooManyRequests:
		code, next = provider.CodeQuota, "end some sandboxes, or try again later"
	case strings.HasSuffix(refusal.Response.Code, "IMAGE_PULL_FAILED"):
		code, next = provider.CodeNoTemplate, "name an image that the server can pull"
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		code, next = provider.CodeConfig, "change what it names"
	case status == http.StatusConflict:
		code, next = provider.CodeConflict, "`agentbox sandbox info` shows the sandbox's status"
	case status == http.StatusNotImplemented:
		code, next = provider.CodeUnsupported, "use a server whose runtime has it"
	}
	return &provider.Error{Code: code, Message: fmt.Sprintf("OpenSandbox answered %d: %s", refusal.StatusCode, s.secrets.Quote(refusal.Error())), Suggestion: next}
}

func (s *server) odd(what string) error {
	return &provider.Error{
		Code: provider.CodeProtocol, Message: "unexpected answer from " + s.api.Host + ": " + what, Suggestion: "check that it is an OpenSandbox server, and see its log",
	}
}

func hasStatus(err error, status int) bool {
	var refusal *sdk.APIError
	return errors.As(err, &refusal) && refusal.StatusCode == status
}
