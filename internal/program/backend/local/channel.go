package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/network/egress"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// adopt boots a new guest. The sandbox is saved only then, so no later supervisor finds one that has not booted.
func (s *supervisor) adopt(ctx context.Context, from handOver) ([]string, error) {
	s.starting.Store(true)
	defer s.starting.Store(false)
	s.saved = from.Saved
	s.saved.Endpoint = s.backend.Endpoint()
	authority, err := s.openGateway()
	if err != nil {
		return nil, err
	}
	from.Boot.Files = append(from.Boot.Files, authority...)
	conn, err := s.backend.Attach(ctx, s.id)
	if err != nil {
		return nil, err
	}
	first := s.useChannel(ctx, conn)
	var booted wire.Booted
	if err := s.link.Call(ctx, wire.OpBoot, from.Boot, &booted); err != nil {
		if wire.IsLost(err) {
			sandbox.AwaitLastWords(first)
		}
		if said, ok := conn.(interface{ Diagnostics() string }); ok && said.Diagnostics() != "" {
			err = errors.New(ui.OneLine(said.Diagnostics()))
		}
		return nil, fmt.Errorf("the sandbox did not start: %v; check that its image is for Linux on the engine's processor, and that it has enough memory", err) //nolint:errorlint // the cause is not this call's
	}
	// The user's package mirror may be on the host's loopback.
	for _, port := range s.gateway.HostPorts() {
		if err := s.link.Call(ctx, wire.OpHostPort, port, nil); err != nil {
			booted.Warnings = append(booted.Warnings, err.Error())
		}
	}
	s.saved.Record.Started = time.Now()
	return booted.Warnings, s.runFor(ctx, from.Timeout)
}

func (s *supervisor) allow(_ context.Context, registries []string) (any, error) {
	s.saved.Policy.Registries = append(s.saved.Policy.Registries, registries...)
	return nil, errors.Join(s.gateway.Allow(registries...), s.saved.store(s.state))
}

// revive finds the sandbox as a dead supervisor left it, which may be halfway through a pause or a resume.
func (s *supervisor) revive() (err error) {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.saved, err = load(s.state, s.id); err != nil && errors.As(err, new(*fs.PathError)) && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil || s.saved.isOverdue() {
		return wire.ErrEnded
	}
	if here := s.backend.Endpoint(); here != s.saved.Endpoint {
		return fmt.Errorf("sandbox %s runs at %s, and this command uses %s; switch to that one", s.id, s.saved.Endpoint, here)
	}
	status, err := s.backend.Status(ctx, s.id)
	if err != nil {
		return err
	}
	left := s.left()
	switch status {
	case provider.Stopped:
		return wire.ErrEnded
	case provider.Paused:
		s.saved.Record.Status, s.saved.Left = provider.Paused, left
	default:
		err = s.runFor(ctx, left)
	}
	for port, address := range s.saved.Forwards {
		if s.listen(port, address) != nil {
			delete(s.saved.Forwards, port)
		}
	}
	return err
}

// bridge opens a new channel. The gateway is new too, so the guest must learn its authority.
func (s *supervisor) bridge(ctx context.Context) error {
	authority, err := s.openGateway()
	if err != nil {
		return err
	}
	conn, err := s.backend.Bridge(ctx, s.id)
	if err != nil {
		return fmt.Errorf("cannot reach sandbox %s again: %w; try once more", s.id, err)
	}
	s.useChannel(ctx, conn)
	// A sandbox whose disk is full is still worth reaching.
	if err := s.link.Call(ctx, wire.OpFiles, authority, nil); !errors.As(err, new(*wire.RemoteError)) {
		return err
	}
	return nil
}

// openGateway returns the files that make the sandbox trust it.
func (s *supervisor) openGateway() (_ []wire.File, err error) {
	policy := s.saved.Policy
	s.gateway, err = egress.New(egress.Config{
		State: s.state, OwnState: state.ProjectDir(supervised.Folder(s.state, s.id)), SandboxName: s.id,
		Network: policy.Network, Defaults: policy.Registries, Environ: os.Environ(),
	})
	if err != nil {
		return nil, err
	}
	own, err := s.gateway.CACertificate()
	return cabundle.Files(policy.Authorities, own), err
}

// useChannel serves the guest on conn, and on a shortcut if there is one. Each ends with the other.
func (s *supervisor) useChannel(ctx context.Context, conn net.Conn) (first *wire.Link) {
	gateway := s.gateway
	calls := wire.Handlers{wire.OpDial: wire.Streaming(func(stream *wire.Stream, target wire.Dial) error {
		gateway.Serve(s.ctx, stream, target.Host, target.Port)
		return nil
	})}
	first = wire.NewLink(conn, wire.Caller, wire.MaxGuestFrame)
	go first.Serve(calls)
	link, _ := supervised.Doors(s.state, s.id).Shortcut(ctx, first) // without one, it is only slower
	if s.link = link; link != first {
		go link.Serve(calls)
	}
	go func() {
		select {
		case <-first.Done():
		case <-link.Done():
			sandbox.AwaitLastWords(first)
		}
		_, _ = first.Close(), link.Close()
		s.stop(s.whyLost())
	}()
	return first
}

// whyLost tells a container that ended from a connection that broke, after which the next command starts another supervisor.
func (s *supervisor) whyLost() error {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	// A container's streams can end before the back end knows that it has; a busy Podman takes seconds.
	for range 30 {
		if status, err := s.backend.Status(ctx, s.id); err != nil {
			return err
		} else if status == provider.Stopped {
			return wire.ErrEnded
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("the channel to sandbox %s broke; run the command again", s.id)
}
