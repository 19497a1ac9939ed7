package e2b

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/backend/envd"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// sandbox implements provider.Sandbox. Its life is the REST API's business, and all else is envd's.
type sandbox struct {
	*envd.Client
	service *service
	found   e2bwire.Sandbox
	done    chan struct{}
	end     func()
}

func (p *service) sandbox(found e2bwire.Sandbox) *sandbox {
	s := &sandbox{service: p, found: found, done: make(chan struct{})}
	s.end = sync.OnceFunc(func() { close(s.done) })
	s.Client = envd.New(envd.Options{
		URL: p.envdAddress(found), Token: found.EnvdAccessToken, SandboxID: found.SandboxID, Version: found.EnvdVersion,
		User: p.user, HTTP: p.toEnvd, Diagnose: s.diagnose,
	})
	return s
}

func (s *sandbox) ID() string            { return s.found.SandboxID }
func (s *sandbox) Done() <-chan struct{} { return s.done }

// Close leaves the connections, which the provider's sandboxes share.
func (s *sandbox) Close() error {
	s.end()
	return nil
}

func (s *sandbox) Record(ctx context.Context) (provider.Record, error) {
	detail, err := s.service.detail(ctx, s.ID())
	if provider.Is(err, provider.CodeNoSandbox) {
		s.end()
	}
	return recordOf(detail), err
}

// diagnose asks the API, since the proxy in front of envd has one answer for a sandbox that is paused and one that is gone.
func (s *sandbox) diagnose(ctx context.Context) error {
	record, err := s.Record(ctx)
	switch {
	case provider.Is(err, provider.CodeNoSandbox):
		return err
	case err == nil && record.Status == provider.Paused:
		return provider.PausedSandbox(s.service.id + ":" + s.ID())
	}
	return nil
}

func (s *sandbox) post(ctx context.Context, message any, routes ...string) error {
	_, err := s.service.do(ctx, call{method: http.MethodPost, routes: routes, id: s.ID(), message: message})
	return err
}

func inSeconds(timeout time.Duration) e2bwire.Timeout {
	return e2bwire.Timeout{Seconds: math.Ceil(timeout.Seconds())}
}

// SetTimeout asks why it failed, since E2B says 404 of a paused sandbox too.
func (s *sandbox) SetTimeout(ctx context.Context, timeout time.Duration) error {
	err := s.post(ctx, inSeconds(timeout), "/sandboxes/{id}/timeout")
	if provider.Is(err, provider.CodeNoSandbox) {
		return cmp.Or(s.diagnose(ctx), err)
	}
	return err
}

// Pause succeeds for a sandbox that is paused already.
func (s *sandbox) Pause(ctx context.Context) error {
	return provider.Unless(provider.CodeConflict, s.post(ctx, e2bwire.Empty{}, "/sandboxes/{id}/pause"))
}

// Resume gives the sandbox the time that it had left, or the default if that is more. The API's own default may be 15 seconds.
func (s *sandbox) Resume(ctx context.Context) error {
	record, err := s.Record(ctx)
	if err != nil || record.Status == provider.Running {
		return err
	}
	timeout := min(max(time.Until(record.Ends), provider.DefaultTimeout), provider.MaxTimeout)
	if err = s.post(ctx, inSeconds(timeout), s.service.resume...); provider.Is(err, provider.CodeConflict) {
		return s.diagnose(ctx) // another caller may have been quicker
	}
	return err
}

func (s *sandbox) Kill(ctx context.Context) error {
	_, err := s.service.do(ctx, call{method: http.MethodDelete, routes: []string{"/sandboxes/{id}"}, id: s.ID()})
	if err = provider.Unless(provider.CodeNoSandbox, err); err == nil {
		s.end()
	}
	return err
}

func (s *sandbox) PortURL(_ context.Context, port uint16) (string, error) {
	return s.service.portURL(s.found, port), nil
}

// Usage is the newest sample. A new sandbox has none yet.
func (s *sandbox) Usage(ctx context.Context) (wire.Usage, error) {
	var samples []e2bwire.Metric
	_, err := s.service.do(ctx, call{method: http.MethodGet, routes: []string{"/sandboxes/{id}/metrics"}, id: s.ID(), reply: &samples})
	if provider.Is(err, provider.CodeNoSandbox) {
		err = cmp.Or(s.diagnose(ctx), error(provider.Unsupported("measuring a sandbox")))
	}
	if err != nil || len(samples) == 0 {
		return wire.Usage{}, err
	}
	last := samples[len(samples)-1]
	usage := wire.Usage{MemoryBytes: last.MemUsed}
	if last.CPUUsedPct != nil {
		usage.CPUPercent = new(*last.CPUUsedPct * last.CPUCount)
	}
	return usage, nil
}
