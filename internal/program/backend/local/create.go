package local

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/network/cabundle"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// handOver is what a creator tells the supervisor.
type handOver struct {
	Saved   saved
	Timeout time.Duration
	Boot    wire.Boot
}

// Create implements provider.Provider. The supervisor starts first, so that its start overlaps the back end's work.
func (p *Provider) Create(ctx context.Context, request provider.CreateRequest) (provider.Sandbox, error) {
	box, err := p.newSupervisor(supervised.NewID())
	if err != nil {
		return nil, provider.WithCode(provider.CodeCreate, err)
	}
	backend, err := p.reach(ctx)
	if err == nil {
		err = p.fill(ctx, backend, box, request)
	} else if ctx.Err() != nil {
		// There is no container yet. The supervisor, which may wait for the back end too, ends when it finds its creator gone.
		_, _ = box.Close(), os.RemoveAll(supervised.Folder(p.State, box.ID()))
		return nil, ctx.Err()
	}
	if err != nil {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = box.Kill(ending), box.Close() // what it cannot remove now, the next List does
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, provider.WithCode(provider.CodeCreate, err)
	}
	return box, nil
}

func (p *Provider) newSupervisor(id string) (*supervised.Sandbox, error) {
	maker, err := p.maker()
	if err != nil {
		return nil, err
	}
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := os.Mkdir(supervised.Folder(p.State, id), 0o700); err != nil {
		return nil, err
	}
	if err := maker.Store(p.State, id); err != nil {
		return nil, errors.Join(err, os.RemoveAll(supervised.Folder(p.State, id)))
	}
	return p.startSupervisor(id, Adopt)
}

func (p *Provider) maker() (maker supervised.Maker, err error) {
	maker.Provider = p.Name
	if p.Pin != nil {
		maker.Options, err = p.Pin()
	}
	return maker, err
}

func (p *Provider) fill(ctx context.Context, backend Backend, box *supervised.Sandbox, request provider.CreateRequest) error {
	setup, err := backend.Create(ctx, box.ID(), request)
	if err != nil {
		return err
	}
	var warnings []string
	var startErr error
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() error {
		startErr = backend.Start(ctx, box.ID())
		return startErr
	})
	group.Go(func() error {
		return box.Call(starting, wire.OpAdopt, newHandOver(box.ID(), request, setup), &warnings)
	})
	if err := group.Wait(); err != nil {
		if startErr != nil { // the supervisor only sees the effect
			return startErr
		}
		return err
	}
	for _, warning := range warnings {
		p.Streams.Notice("%s", ui.OneLine(warning))
	}
	if setup.Survey != nil && !request.Offline {
		if err := box.Call(ctx, wire.OpAllow, setup.Survey(ctx, box), nil); err != nil {
			return err
		}
	}
	if setup.Launch != nil {
		return setup.Launch(ctx, box, request.Timeout)
	}
	return nil
}

func newHandOver(id string, request provider.CreateRequest, setup Setup) handOver {
	record := provider.Record{
		ID: id, Template: request.Template, Status: provider.Running, Metadata: map[string]string{}, CPUs: setup.CPUs, MemoryMB: setup.MemoryMB,
	}
	maps.Copy(record.Metadata, request.Metadata)
	if request.Offline {
		setup.Policy.Network = settings.Network{Mode: settings.None}
	}
	env := slices.Concat(cabundle.Variables(), setup.Env)
	for name, value := range request.Env {
		env = append(env, name+"="+value)
	}
	return handOver{Saved: saved{Record: record, Policy: setup.Policy, Forwards: map[uint16]string{}}, Timeout: request.Timeout, Boot: wire.Boot{
		User: wire.User{UID: 1000, GID: 1000, Name: "user", Home: "/home/user"}, AsRoot: true,
		WorkDir: setup.WorkDir, Env: env, Files: setup.Files, GuestCapabilities: setup.Capabilities, Unplug: setup.Unplug,
	}}
}
