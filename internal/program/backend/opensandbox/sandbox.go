package opensandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const pollInterval = 200 * time.Millisecond

type sandbox struct {
	basic.Sandbox
	server *server
	id     string
	// connected ends at Close, or with the sandbox.
	connected context.Context
	close     context.CancelFunc
	// paused is as last seen. A frozen execd would leave a request hanging.
	paused atomic.Bool
	found  atomic.Pointer[execd]
	// sessions holds this connection's commands by their pid.
	sessions sync.Map
}

func (s *server) sandbox(id string) *sandbox {
	b := &sandbox{server: s, id: id}
	b.connected, b.close = context.WithCancel(context.Background())
	return b
}

func (b *sandbox) ID() string            { return b.id }
func (b *sandbox) Done() <-chan struct{} { return b.connected.Done() }

func (b *sandbox) Close() error {
	b.close()
	b.sessions.Range(func(_, running any) bool {
		running.(*session).process.HangUp()
		return true
	})
	return nil
}

func (b *sandbox) explain(err error) error {
	if hasStatus(err, http.StatusNotFound) {
		return b.gone()
	}
	return b.server.explain(err)
}

func (b *sandbox) gone() error {
	b.close()
	return provider.NoSandbox(b.id)
}

func (b *sandbox) info(ctx context.Context) (*sdk.SandboxInfo, error) {
	info, err := b.server.lifecycle.GetSandbox(ctx, b.id)
	if err != nil {
		return nil, b.explain(err)
	}
	info.ID = b.id
	b.paused.Store(recordOf(*info).Status == provider.Paused)
	return info, nil
}

func (b *sandbox) Record(ctx context.Context) (provider.Record, error) {
	info, err := b.info(ctx)
	if err != nil {
		return provider.Record{}, err
	}
	if record := recordOf(*info); record.Status != provider.Stopped {
		return record, nil
	}
	return provider.Record{}, b.gone()
}

// checkAwake fails for a sandbox that is paused or has ended.
func (b *sandbox) checkAwake(ctx context.Context) error {
	record, err := b.Record(ctx)
	if record.Status == provider.Paused {
		return provider.PausedSandbox(b.id)
	}
	return err
}

// SetTimeout refuses a paused sandbox, whose files a server on Kubernetes would lose.
func (b *sandbox) SetTimeout(ctx context.Context, timeout time.Duration) error {
	if err := b.checkAwake(ctx); err != nil {
		return err
	}
	_, err := b.server.lifecycle.RenewExpiration(ctx, b.id, time.Now().Add(timeout))
	return b.explain(err)
}

func (b *sandbox) Kill(ctx context.Context) error {
	if err := b.server.lifecycle.DeleteSandbox(ctx, b.id); err != nil && !hasStatus(err, http.StatusNotFound) {
		return b.explain(err)
	}
	b.close()
	return nil
}

// Pause waits, since the server only accepts the request.
func (b *sandbox) Pause(ctx context.Context) error {
	record, err := b.Record(ctx)
	if err == nil && record.Status != provider.Paused {
		err = b.explain(b.server.lifecycle.PauseSandbox(ctx, b.id))
	}
	if err != nil {
		return err
	}
	return b.await(ctx, sdk.StatePaused)
}

func (b *sandbox) Resume(ctx context.Context) error {
	if record, err := b.Record(ctx); err != nil || record.Status == provider.Running {
		return err
	}
	if err := b.server.lifecycle.ResumeSandbox(ctx, b.id); err != nil {
		return b.explain(err)
	}
	b.found.Store(nil) // it may be another pod now
	return b.awaitReady(ctx)
}

func (b *sandbox) await(ctx context.Context, wanted sdk.SandboxState) error {
	return poll(ctx, slowPatience, func() (bool, error) {
		info, err := b.info(ctx)
		if err != nil || info.Status.State == wanted {
			return true, err
		}
		status := recordOf(*info).Status
		return status == provider.Failed || status == provider.Stopped, fmt.Errorf("sandbox %s is %s, and not %s; see the server's log", b.id,
			b.server.secrets.Quote(strings.Join([]string{string(info.Status.State), info.Status.Reason, info.Status.Message}, " ")), wanted)
	})
}

// awaitReady also waits for execd, which starts after its container.
func (b *sandbox) awaitReady(ctx context.Context) error {
	if err := b.await(ctx, sdk.StateRunning); err != nil {
		return err
	}
	return poll(ctx, patience, func() (bool, error) {
		err := b.call(ctx, func(daemon *execd) error { return daemon.Ping(ctx) })
		return err == nil || provider.Is(err, provider.CodeNoSandbox, provider.CodeAuth), err
	})
}

// poll returns the error of the last try.
func poll(ctx context.Context, limit time.Duration, try func() (final bool, err error)) error {
	for deadline := time.Now().Add(limit); ; {
		if final, err := try(); final || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

func (b *sandbox) PortURL(ctx context.Context, port uint16) (string, error) {
	endpoint, err := b.server.lifecycle.GetEndpoint(ctx, b.id, int(port), new(false))
	if err != nil { // a 404 may be about the port
		return "", cmp.Or(b.checkAwake(ctx), b.server.explain(err))
	}
	if len(endpoint.Headers) > 0 {
		return "", provider.Unsupported("a URL that works without headers").Instead("have the server's ingress route by host name or by path")
	}
	given := endpoint.Endpoint
	if !strings.Contains(given, "://") {
		given = b.server.api.Scheme + "://" + given
	}
	if basic.IsWebAddress(given) {
		return given, nil
	}
	return "", b.server.odd("an endpoint that is no web address")
}
