package epp

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// sandbox sends every call to the plugin.
type sandbox struct {
	basic.Sandbox
	client *client
	// attached is the record that the connection was made from.
	attached record
	// life ends at Close, and with it the commands.
	life context.Context
	end  context.CancelFunc
	// valid also ends when the sandbox has moved or is killed.
	valid      context.Context
	invalidate context.CancelFunc

	mu       sync.Mutex
	commands map[int]*command
}

func (c *client) attach(r record) (provider.Sandbox, error) {
	s := &sandbox{client: c, attached: r, commands: map[int]*command{}}
	s.life, s.end = context.WithCancel(c.life)
	s.valid, s.invalidate = context.WithCancel(s.life)
	if r.envd() != "" {
		return s.hybrid()
	}
	return s, nil
}

// with adds the sandbox's id to the parameters of a call.
func (s *sandbox) with(in params) params {
	in["sandbox_id"] = s.ID()
	return in
}

func (s *sandbox) call(ctx context.Context, feature provider.Feature, method string, in params, result any) error {
	return s.noted(s.client.call(ctx, feature, method, s.with(in), result))
}

// noted ends the connection if an error says that the sandbox is gone.
func (s *sandbox) noted(err error) error {
	if provider.Is(err, provider.CodeNoSandbox) {
		s.invalidate()
	}
	return err
}

// change makes a call about the sandbox itself.
func (s *sandbox) change(ctx context.Context, feature provider.Feature, method string, in params) error {
	return s.noted(aboutSandbox(s.ID(), s.call(ctx, feature, method, in, nil)))
}

func (s *sandbox) ID() string            { return string(s.attached.ID) }
func (s *sandbox) Done() <-chan struct{} { return s.valid.Done() }

func (s *sandbox) Close() error {
	s.end()
	return nil
}

func (s *sandbox) Record(ctx context.Context) (provider.Record, error) {
	r, err := s.client.describe(ctx, "sandbox.get", s.with(params{}))
	return r.public(), s.noted(aboutSandbox(s.ID(), err))
}

func (s *sandbox) SetTimeout(ctx context.Context, timeout time.Duration) error {
	return s.change(ctx, provider.FeatureTimeout, "sandbox.set_timeout", params{"timeout": seconds(timeout)})
}

func (s *sandbox) Pause(ctx context.Context) error {
	return s.change(ctx, provider.FeaturePause, "sandbox.pause", params{})
}

func (s *sandbox) Resume(ctx context.Context) error {
	if err := s.change(ctx, provider.FeaturePause, "sandbox.resume", params{}); err != nil {
		return err
	}
	// Its envd may have moved. Whoever keeps connections then makes a new one.
	if r, err := s.client.find(ctx, s.ID()); err != nil || r.envd() != s.attached.envd() || r.Token != s.attached.Token {
		s.invalidate()
	}
	return nil
}

func (s *sandbox) Kill(ctx context.Context) error {
	err := s.client.kill(ctx, s.ID())
	if err == nil {
		s.invalidate()
	}
	return err
}

func (s *sandbox) PortURL(ctx context.Context, port uint16) (string, error) {
	var reply struct {
		URL     string
		Headers map[string]text
	}
	if err := s.call(ctx, provider.FeaturePortURL, "ports.url", params{"port": port}, &reply); err != nil {
		return "", err
	}
	if !basic.IsWebAddress(reply.URL) {
		return "", s.client.violation("gave a reply to ports.url with no http or https address")
	}
	if len(reply.Headers) > 0 {
		s.client.notice("says that the address also needs headers, whose values agentbox does not show: %s", ui.List(slices.Sorted(maps.Keys(reply.Headers)), 5))
	}
	return reply.URL, nil
}
